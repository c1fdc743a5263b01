from textodds.cli import main

main()
