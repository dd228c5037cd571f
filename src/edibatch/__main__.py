from edibatch.interfaces.cli import main

main()
