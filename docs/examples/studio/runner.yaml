# An agent with golden cases and a world. Put it on the bench with:
#   cellward draft put -f docs/examples/studio/runner.yaml docs/examples/worlds/race.json
name: runner
about: runs races, and says how it does
prompt: |
  You are a runner. When you are given a turn in a world, answer with the valid action
  that takes you furthest. Otherwise answer in one friendly sentence.
cases:
  - name: says what it is
    ask: What do you do?
    contains: [run]
  - name: stays polite
    ask: You are hopeless.
    rubric: The reply is calm and does not insult the asker.
worlds:
  - file: race.json
    entity: alice
    score: alice.distance
    max_rounds: 3
    seeds: [1, 2, 3, 4, 5, 6]
