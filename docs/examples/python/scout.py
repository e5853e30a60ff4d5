"""An outside body that tells the time, by the cell's own clock."""

from cellward import Body, Task, load_key


def answer(task: Task) -> str:
    return f"You said “{task.words}” on {task.call('now')}"


Body("scout", load_key("scout.key"), tools=["now"]).serve(answer)
