from edibatch.cli import main

main()
