"""Safety rules, the graph, the providers and the arbiter."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayagain.logs.tables import connect, frame, records
from sayagain.rewriter import Rewriter
from sayagain.rewriting.examples import TRANSCRIBED
from sayagain.rewriting.generation import supported
from sayagain.rewriting.graph import solve_graph
from sayagain.rewriting.knowledge import Knowledge
from sayagain.rewriting.mining import REQUESTS
from sayagain.rewriting.providers import all_providers
from sayagain.rewriting.safety import learn_protected_words, looks_english, may_rewrite, objection
from sayagain.rewriting.shortlist import FEATURES, Shortlister
from sayagain.schema import NO_FOLD, Alternative, Request
from sayagain.settings import load_settings
from sayagain.text.normalise import request_key

PROTECTED = frozenset({"call"})
MISHEARD = {"text": "play paper votes", "asr_confidence": 0.4}


@pytest.mark.parametrize(
    ("heard", "rewrite", "changes"),
    [
        ("timer for fifteen minutes", "timer for fifty minutes", "a number"),
        ("set it to 1.5", "set it to 15", "a number"),
        ("set it to -5", "set it to 5", "a number"),
        ("wake me at 7 am", "wake me at 7 pm", "a number"),
        ("wait five seconds", "wait five hours", "a number"),
        ("i want it", "i don't want it", "a negation"),
        ("turn on the fan", "turn off the fan", "a direction"),
        ("open the door", "close the door", "a direction"),
        ("wake me at seven oclock am", "wake me at seven oclock pm", "a number"),
        ("at seven in the morning", "at seven in the evening", "a number"),
        ("set it to .5", "set it to 5", "a number"),
        ("a non smoking room", "a smoking room", "a negation"),
        ("list paid bills", "list unpaid bills", "a negation"),
        ("keep it closed", "keep it opened", "a direction"),
        ("log me in", "log me out", "a direction"),
        ("right", "light", "a bare answer"),
        ("yes thank you", "thank you", "a bare answer"),
        ("give mom a call", "give tom a call", "a protected entity"),
        ("no", "north", "a bare answer"),
        ("west", "uh yes", "a bare answer"),
        ("call dad", "call that", "a protected entity"),
        ("tall dad", "call dad", "a protected entity"),
        ("play paper votes", "play paper boats", None),
        ("time are for ten minutes", "timer for ten minutes", None),
    ],
)
def test_what_a_rewrite_may_not_change(heard, rewrite, changes):
    assert objection(heard, rewrite, PROTECTED) == changes


def test_protected_words_are_learned_from_the_entities_in_the_log():
    turns = pd.DataFrame(
        {
            "text": ["ring grandma", "ring the vet", "play the blues", "play the news", "the end"],
            "entities": [[{"type": "Contact", "value": v}] for v in ("grandma", "vet")]
            + [None] * 3,
        }
    )
    protected = learn_protected_words(turns, load_settings().safety)
    assert objection("ring zebra", "ring debra", protected) == "a protected entity"
    assert objection("play the blue", "play the blues", protected) is None


def test_a_log_in_another_language_is_recognised():
    assert looks_english(["play the news", "jazz", "what time is it"])
    assert not looks_english(["spiel die nachrichten", "mach das licht an", "hoe laat is het"])


def mined(*stories):
    """Each story is a user, and the requests that they made until the last one worked."""
    attempts, pairs = [], []
    for user, *texts in stories:
        for text, following in zip(texts, [*texts[1:], None], strict=True):
            failed = following is not None
            attempts.append((user, 0, text, request_key(text), failed, float(failed)))
            if failed:
                pairs.append((user, 0, request_key(text), request_key(following)))
    columns = ["speaker", "fold", "text", "key", "defect", "defect_probability"]
    with connect(attempts=pd.DataFrame(attempts, columns=columns)) as db:
        requests = frame(db, REQUESTS)
    return requests, pd.DataFrame(pairs, columns=["speaker", "fold", "source_key", "target_key"])


def graph_of(*stories):
    requests, pairs = mined(*stories)
    rules = solve_graph(requests[requests.without_fold == NO_FOLD], pairs, min_users=3)
    return dict(zip(rules.key, rules.text, strict=True))


def test_the_chain_leads_through_failures_to_the_request_that_worked():
    assert graph_of(*[(user, "a", "b", "c") for user in "1234"]) == {"a": "c", "b": "c"}


def test_a_request_that_mostly_works_is_left_alone():
    assert graph_of(*[(u, "a", "b") for u in "123"], *[(u, "a") for u in "456789"]) == {}


def test_one_user_cannot_teach_everyone():
    assert graph_of(*[("loud", "a", "b")] * 1000, *[(user, "b") for user in "123"]) == {}


def test_the_generator_may_not_repeat_one_users_pair_or_words():
    requests, pairs = mined(
        *[(user, "rose", "roast") for user in "123"],
        *[(user, "toes", "toast") for user in "123"],
        ("1", "toes", "roast"),
        ("1", "secret"),
    )
    said = [("rose", "roast"), ("rose", "toast"), ("toes", "roast"), ("toes", "secret")]
    proposals = pd.DataFrame(said, columns=["key", "text"])
    assert supported(proposals, pairs, requests, NO_FOLD, 3).values.tolist() == [
        ["rose", "roast"],
        ["rose", "toast"],
    ]
    assert supported(proposals, pairs, requests, 0, 3).empty


def test_mining_pairs_a_failure_with_its_rephrase_across_a_stop(learned, simulated):
    truth = pd.read_csv(simulated / "truth.csv").set_index("turn_id")
    pairs = pd.read_parquet(learned.pairs).join(truth, on="turn_id")
    misheard = pairs[pairs.worked & (pairs.cause == "asr")]
    assert pairs.defect.mean() > 0.9 and (misheard.target == misheard.transcript).mean() > 0.7
    with connect(turns=learned.turns, pairs=learned.pairs) as db:
        across = records(
            db,
            """SELECT target FROM pairs JOIN turns failed USING (turn_id) JOIN turns next
               ON next.session_id = failed.session_id AND next.position = failed.position + 1
               WHERE next.text = 'stop'""",
        )
    assert across and all(row["target"] != "stop" for row in across)


def test_knowledge_without_a_fold_holds_none_of_its_transcripts(learned):
    tables = {
        name: getattr(learned, name) for name in ("attempts", "requests", "graph", "generated")
    }
    annotations = pd.DataFrame({"fold": [2], "transcript": ["a quite unique request"]})
    with connect(annotations=annotations, **tables) as db:
        seen = {fold: Knowledge.gather(db, fold, 3) for fold in (1, 2)}
    assert seen[1].history_of("a quite unique request").is_target
    assert "unique" not in str(seen[2])


@pytest.fixture(scope="module")
def rewriter(learned):
    return Rewriter.load(learned.rewriter)


def test_a_recurring_mishearing_is_rewritten_and_a_working_request_is_not(rewriter):
    decision = rewriter.decide(Request(**MISHEARD))
    assert (decision.action, decision.text) == ("rewrite", "play paper boats")
    assert rewriter.decide(Request("play paper boats", asr_confidence=0.9)).action == "original"


@pytest.mark.parametrize("fields", [{"kind": "button"}, {"kind": "event"}, {"locale": "de-DE"}])
def test_only_english_language_is_rewritten(rewriter, fields):
    assert rewriter.decide(Request(**MISHEARD, **fields)).action == "original"


def test_a_text_can_be_shown_as_if_it_were_new(rewriter):
    aware, request = (
        Shortlister(rewriter.knowledge, rewriter.protected),
        Request("play night train"),
    )
    views = (aware, aware.as_if_unseen(request.text), aware)
    known, unseen, again = (
        pd.DataFrame(v.shortlist(request).features, columns=FEATURES) for v in views
    )
    assert unseen.original_users[0] == 0 < known.original_users[0]
    assert unseen.original_fluency[0] < known.original_fluency[0] and again.equals(known)
    assert aware.as_if_unseen("nobody said this") is None


def test_another_language_is_left_alone_without_a_locale_too(rewriter):
    other = (Alternative("mach das licht aus", 0.5),)
    request = Request("mach das licht an", asr_confidence=0.1, asr_alternatives=other)
    assert not may_rewrite(request) and rewriter.decide(request).action == "original"


def test_turns_that_worked_count_as_heard_when_only_defects_are_transcribed(learned):
    sheet = pd.read_parquet(learned.annotations)
    for transcripts, rows in ((sheet.transcript.where(sheet.defect), len(sheet)), (None, 0)):
        annotations = sheet.assign(transcript=transcripts).astype({"transcript": "string"})
        with connect(turns=learned.turns, annotations=annotations) as db:
            assert len(records(db, TRANSCRIBED)) == rows


def test_any_error_lets_the_original_through(rewriter, caplog):
    broken = Request(**MISHEARD, asr_alternatives=(Alternative(None),))
    assert rewriter.decide(broken).text == MISHEARD["text"]
    assert "left a request alone" in caplog.text and "votes" not in caplog.text


WORDS = "play paper votes boats turn on off the kitten kitchen lights no fifty fifteen call dad"
PHRASES = st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join) | st.text(max_size=20)


@given(PHRASES, st.lists(PHRASES, max_size=3))
def test_whatever_is_proposed_only_safe_rewrites_are_served(rewriter, text, others):
    request = Request(text, asr_alternatives=tuple(map(Alternative, others)))
    for provider in all_providers(rewriter.knowledge):
        assert all(0 <= candidate.score <= 1 for candidate in provider.propose(request))
    served = rewriter.decide(request).text
    assert served == text or objection(text, served, rewriter.protected) is None
