from netsel.cli import main

main()
