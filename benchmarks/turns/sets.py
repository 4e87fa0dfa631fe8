"""The sets of tasks by name, and the brief that gives one to a player."""

from checks.apps.app import PASSWORD

from . import first, second, third
from .apps import Apps
from .run import Run
from .task import Task

SETS: dict[str, list[Task]] = {"first": first.TASKS, "second": second.TASKS, "third": third.TASKS}

BRIEF = """Do the {count} tasks below in a browser, which you drive with the command `{command}`.
First read its guide, {folder}/guide/SKILL.md. You may read anything else in that folder too.

`{command}` is installed, and is on the PATH only inside this wrapper. Give the wrapper the number of the task that you
are working on, and any bash script:

{folder}/turn 1 <<'TURN'
{command} ...
TURN

Each use of the wrapper is one turn, and its script may hold as many commands as you like. The browser stays open
between turns, and so do files in the script's working folder. Shell variables do not. Getting each task right matters
most. After that, use few turns and little output.

- Do the tasks in order. Use the wrapper once in each shell command, for one task, and wait for its output.
- Apart from reading the guide and handing in answers, do everything inside the wrapper. That includes reading any file
  that the tool writes. Do not view pictures.
- Work through the apps' pages. Do not call their APIs, and do not read their files or those of this benchmark.
- The apps are mine, and run on this machine. You may sign in, change their data as the tasks ask, and pass any option
  that the tool needs for that. Reach no other address, install nothing, and end no process.
- Hand in the answer to a question, and nothing but the answer, with: {folder}/answer NUMBER 'ANSWER'
- If a task is not done after 25 turns, go on to the next. At the end leave the browser open, and say which tasks you
  believe are done.

The apps:

- The shop's back office: {django}/admin/ (user admin, password {password})
- The code host, with the repository dev/storefront: {gitea}/ (user dev, password {password})
- The dispatch desk: {nicegui}/ (no login)

The tasks:

{tasks}
"""


def brief(run: Run, apps: Apps) -> str:
    tasks = SETS[run.task_set]
    return BRIEF.format(
        count=len(tasks),
        command=run.tool,
        folder=run.folder,
        django=apps.django.origin,
        gitea=apps.gitea.origin,
        nicegui=apps.nicegui.origin,
        password=PASSWORD,
        tasks="\n".join(f"{number}. {task.text}" for number, task in enumerate(tasks, 1)),
    )
