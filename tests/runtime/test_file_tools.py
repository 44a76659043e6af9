import pytest

from jurat_runtime.tools import files
from jurat_runtime.tools.function_tool import ToolError
from tests.support.product import write


@pytest.fixture
def tools(tmp_path):
    hidden = ("outside.txt", "home/.git/config", "home/.jurat/x", "home/data/x")
    write(tmp_path, dict.fromkeys(hidden, "secret"))
    write(
        tmp_path / "home",
        {"a.md": "\ufeffone\r\ntwo\r\nthree\r\n", "docs/deep/b.md": "Two", "c.bin": "two\0"},
    )
    (tmp_path / "home/link.md").symlink_to(tmp_path / "outside.txt")
    (tmp_path / "home/up").symlink_to(tmp_path)
    return files.FileTools(tmp_path / "home", tmp_path / "home/data")


def test_reading_listing_and_searching(tools):
    assert tools.read_file("a.md") == "one\ntwo\nthree\n"
    assert tools.read_file("a.md", 2, 1) == "two\n[The file goes on: read again with offset=3.]"
    assert tools.list_files() == "a.md\nc.bin\ndocs/"
    assert (tools.glob("*.md"), tools.glob("**/*.md")) == ("a.md", "a.md\ndocs/deep/b.md")
    assert tools.grep("^two", ignore_case=True) == "a.md:2: two\ndocs/deep/b.md:1: Two"


@pytest.mark.parametrize(
    "path",
    ["../outside.txt", "link.md", "up/outside.txt", ".git/config", "docs/../.jurat/x", "data/x"],
)
def test_nothing_outside_or_private_can_be_reached(tools, path):
    for attempt in (tools.read_file, tools.list_files, lambda path: tools.grep(".", path)):
        with pytest.raises(ToolError, match="outside the workspace"):
            attempt(path)
    assert (tools.grep("secret"), tools.glob(path)) == ("No lines match.", "No files match.")


def test_a_runaway_pattern_is_stopped(tools, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SEARCH_SECONDS", 0.2)
    write(tmp_path / "home", {"slow.txt": "a" * 60 + "!"})
    with pytest.raises(ToolError, match="too long"):
        tools.grep("(a|aa)+$", "slow.txt")
