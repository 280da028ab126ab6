import sys

import pytest

from kumite.errors import UsageError
from kumite.system.plugins import PluginError, find_plugin, plugins

GROUP = "kumite.examples"


def test_plugins_are_listed_without_being_imported(install_package):
    install_package("zebra", {GROUP: {"one": "zebra:ONE [train, ray]"}}, zebra="ONE = 1")
    install_package("aardvark", {GROUP: {"two": "aardvark:TWO"}}, aardvark="TWO = 2")
    listed = [(each.name, each.package, each.extras) for each in plugins(GROUP)]
    assert listed == [("two", "aardvark", []), ("one", "zebra", ["train", "ray"])]
    assert find_plugin(GROUP, "ONE", "example").load() == 1
    assert "aardvark" not in sys.modules


def test_an_unknown_name_gets_the_nearest(install_package):
    install_package("zebra", {GROUP: {"stripes": "zebra:ONE"}})
    with pytest.raises(UsageError, match=r"Unknown example 'stripe'\. Did you mean 'stripes'"):
        find_plugin(GROUP, "stripe", "example")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent", "No module named"),
        ("", "has no attribute"),
        ("raise SystemExit(3)", "SystemExit"),
    ],
)
def test_a_failure_names_the_plugin_and_its_package(install_package, source, cause):
    install_package("zebra", {GROUP: {"one": "zebra:ONE"}}, zebra=source)
    with pytest.raises(PluginError, match=f"'one' of the package zebra failed to load.*{cause}"):
        find_plugin(GROUP, "one", "example").load()
