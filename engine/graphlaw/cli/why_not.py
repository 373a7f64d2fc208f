from graphlaw.cli.why import explaining

command = explaining("Show where each rule that could have derived a fact stops.")
