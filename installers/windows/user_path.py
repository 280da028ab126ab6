"""`user_path.py add|remove FOLDER` edits the user's PATH. NSIS would cut a long one short."""

import sys


def edited(path: str, verb: str, folder: str) -> str:
    others = [entry for entry in path.split(";") if entry.casefold() != folder.casefold()]
    return ";".join([*(others if path else []), *([folder] if verb == "add" else [])])


if __name__ == "__main__" and sys.platform == "win32":
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            value, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            value, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, edited(value, *sys.argv[1:]))
