from aste.cli import main

main()
