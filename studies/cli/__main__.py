from studies.cli.main import main

main()
