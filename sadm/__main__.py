from sadm.cli import main

main()
