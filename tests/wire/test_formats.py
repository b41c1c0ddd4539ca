import shlex
import shutil
from pathlib import Path

import pytest

from tests.contents import blessed, contents, rules

VERSIONS = sorted(Path(__file__).parents[1].glob("formats/[0-9]*"))


@pytest.mark.parametrize("logged", ["yes", "no"])
@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_the_files_of_every_version_load(start_server, folder, logged):
    model = start_server().connect()
    for line in (folder / "commands.txt").read_text().splitlines():
        model(*(word.replace("\\n", "\n") for word in shlex.split(line)))

    server = start_server()
    server.stop()
    shutil.copytree(folder, server.directory, dirs_exist_ok=True)
    server.flags += ["--appendonly", logged]
    server.start()
    loaded = contents(server.connect(), unjournalled=False)
    assert loaded == contents(model, unjournalled=False)
    assert rules(server.connect()) == rules(model)
    assert blessed(server.connect()) == blessed(model)
