from sayagain.cli.main import main

main()
