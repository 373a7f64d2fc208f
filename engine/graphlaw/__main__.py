from graphlaw.cli import main

main(prog_name="graphlaw")
