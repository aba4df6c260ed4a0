from topicsum.cli.main import main

main()
