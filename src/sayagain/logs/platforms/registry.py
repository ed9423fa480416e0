"""Every platform, and which one a record comes from."""

from sayagain.logs.nested import Record
from sayagain.logs.platforms.dialogflow_cx import DIALOGFLOW_CX
from sayagain.logs.platforms.dialogflow_es import DIALOGFLOW_ES
from sayagain.logs.platforms.home_assistant import HOME_ASSISTANT
from sayagain.logs.platforms.langfuse import LANGFUSE
from sayagain.logs.platforms.lex import LEX
from sayagain.logs.platforms.messages import OPENAI_MESSAGES, OPENAI_REQUESTS
from sayagain.logs.platforms.otel import OTEL
from sayagain.logs.platforms.platform import Platform
from sayagain.logs.platforms.rasa import RASA
from sayagain.logs.platforms.watson import WATSON

# Those with the least distinctive keys come last.
PLATFORMS = {
    platform.name: platform
    for platform in (
        *(RASA, LEX, DIALOGFLOW_CX, DIALOGFLOW_ES, WATSON, OTEL, HOME_ASSISTANT, LANGFUSE),
        *(OPENAI_REQUESTS, OPENAI_MESSAGES),
    )
}


def platform_of(document: Record) -> Platform | None:
    for platform in PLATFORMS.values():
        if any(map(platform.is_typical or platform.recognises, platform.unwrap(document))):
            return platform
    return None
