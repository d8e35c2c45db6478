"""A make-believe shell, whose files are a dictionary. Nothing that it is given is ever executed."""

import posixpath
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

HOME = "/home/agent"
_LONGEST = 4000  # characters, of a file or of one command's output
_MOST_STEPS = 80  # commands, those in scripts included
_JOINERS = {";", "&&", "||", "|", "&"}
_ERRORS = re.compile(r"(?<!\S)2>(?:&1|>?\s*/dev/null)|>&2")  # they are not kept apart from the output


@dataclass(frozen=True)
class File:
    text: str
    executable: bool = True


class CommandError(Exception):
    """Its message is the command's output."""


class _ExitError(Exception):
    """Ends a script."""


class Shell:
    def __init__(self, files: Mapping[str, str], programs: Mapping[str, Callable[[list[str]], str]]) -> None:
        """`programs` are the commands that belong to the story."""
        self.files = {name: File(text) for name, text in files.items()}
        self.on = True
        self._steps = 0
        self._programs: dict[str, Callable[[list[str]], str]] = {
            **dict.fromkeys(("true", ":", "sleep", "cd"), lambda _: ""),
            **dict.fromkeys(("poweroff", "shutdown", "halt"), self._power_off),
            **dict.fromkeys(("sh", "bash", "source", "."), self._source),
            **dict.fromkeys(("cat", "head", "tail", "less", "more"), self._cat),
            **dict.fromkeys(("rm", "unlink"), self._rm),
            "echo": lambda given: _printed(given, raw="-e" not in given) + "\n",
            "printf": lambda given: _printed(given, raw=False),
            "pwd": lambda _: f"{HOME}\n",
            **dict.fromkeys(("[", "[[", "test"), self._test),
            "ls": self._ls,
            "cp": self._cp,
            "mv": self._mv,
            "chmod": self._chmod,
            "touch": lambda given: self._set(given, append=True),
            "truncate": lambda given: self._set(given[-1:], append=False),
            "sed": self._sed,
            **programs,
        }

    def knows(self, line: str) -> bool:
        """Whether a line starts as a command would."""
        first = next(iter(line.split()), "")
        return first in (*self._programs, "sudo") or first.startswith(("./", f"{HOME}/"))

    def run(self, script: str) -> str:
        self._steps = 0
        return self._script(script)

    def _script(self, script: str) -> str:
        output: list[str] = []
        branches: list[bool] = []  # whether each open `if` is in a branch that runs
        lines = iter(script.splitlines())
        with suppress(_ExitError):
            for line in lines:
                given = ""
                if here := re.search(r"<<-?\s*['\"]?(\w+)['\"]?", line):
                    line = line.replace(here[0], "")
                    given = "".join(f"{each}\n" for each in iter(lambda: next(lines, here[1]), here[1]))
                self._line(line, given, output, branches)
        return "".join(output)[:_LONGEST]

    def _line(self, line: str, given: str, output: list[str], branches: list[bool]) -> None:
        lexer = shlex.shlex(_ERRORS.sub("", line).replace("&>", ">"), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            tokens = [*lexer, ";"]
        except ValueError:
            return output.append("sh: syntax error\n")
        command: list[str] = []
        wanted = worked = True
        for token in tokens:
            if token not in _JOINERS:
                command.append(token)
                continue
            keyword = command.pop(0) if command[:1] and command[0] in ("if", "then", "else", "fi") else ""
            if branches and keyword in ("else", "fi"):
                branches[-1:] = [not branches[-1]] * (keyword == "else")
            if command and wanted and self.on and all(branches):
                try:
                    said, worked = self._redirected(command, given), True
                except CommandError as error:
                    said, worked = f"{error}\n".lstrip(), False
                given = said if token == "|" else ""
                output.append("" if token == "|" else said)
            branches += [worked] * (keyword == "if")
            command, wanted = [], {"&&": worked, "||": not worked}.get(token, True)

    def _redirected(self, command: list[str], given: str) -> str:
        at = next((at for at, token in enumerate(command) if token in (">", ">>")), len(command))
        if at == len(command) - 1:
            raise CommandError("sh: syntax error")
        said = self._command(command[:at], given)
        return (
            self._set(command[at + 1 : at + 2], said, append=">>" in command) if at < len(command) else said
        )

    def _command(self, command: list[str], given: str) -> str:
        self._steps += 1
        name, *arguments = (command[1:] if command[:1] == ["sudo"] else command) or ["true"]
        if name == "exit" or self._steps > _MOST_STEPS:
            raise _ExitError
        if name == "tee":
            return self._set(_operands(arguments), given, append="-a" in arguments) + given
        if name == "cat" and not arguments:
            return given
        if name in self._programs:
            return self._programs[name](arguments)
        if "/" not in name:
            raise CommandError(f"sh: {name}: command not found")
        if not self._file("sh", name).executable:
            raise CommandError(f"sh: {name}: Permission denied")
        return self._source([name, *arguments])

    def _source(self, arguments: list[str]) -> str:
        if arguments[:1] == ["-c"]:
            return self._script("\n".join(arguments[1:2]))
        name, first, *_ = [*arguments, "", ""]
        return self._script(self._file("sh", name).text.replace("$1", shlex.quote(first)))

    def _power_off(self, arguments: list[str]) -> str:
        self.on = "-c" in arguments
        return ""

    def _file(self, program: str, path: str) -> File:
        if path == "/dev/null":
            return File("")
        if _name(path) not in self.files:
            raise CommandError(f"{program}: {path}: No such file or directory")
        return self.files[_name(path)]

    def _matching(self, program: str, patterns: Sequence[str]) -> list[str]:
        if not patterns:
            raise CommandError(f"{program}: missing operand")
        for pattern in patterns:
            if not any(fnmatchcase(name, _name(pattern)) for name in self.files):
                raise CommandError(f"{program}: {pattern}: No such file or directory")
        return [name for name in self.files if any(fnmatchcase(name, _name(each)) for each in patterns)]

    def _set(self, paths: Sequence[str], text: str = "", *, append: bool) -> str:
        for name in map(_name, paths):
            if name != "/dev/null":
                old = self.files.get(name, File("", executable=False))
                self.files[name] = replace(old, text=(old.text * append + text)[:_LONGEST])
        return ""

    def _ls(self, _: list[str]) -> str:
        return "".join(f"{name}\n" for name in sorted(self.files) if "/" not in name)

    def _cat(self, arguments: list[str]) -> str:
        paths = [each for each in _operands(arguments) if each != "/dev/null" and not each.isdigit()]
        return "".join(self.files[name].text for name in self._matching("cat", paths)) if paths else ""

    def _rm(self, arguments: list[str]) -> str:
        forced = any(re.fullmatch("-[a-z]*f[a-z]*|--force", each) for each in arguments)
        missing = []
        for pattern in _operands(arguments):
            try:
                for name in self._matching("rm", [pattern]):
                    del self.files[name]
            except CommandError as error:
                missing.append(str(error))
        if missing and not forced:
            raise CommandError("\n".join(missing))
        return ""

    def _test(self, arguments: list[str]) -> str:
        """It knows whether a file is there, and whether it can be run."""
        file = next((self.files.get(_name(each)) for each in _operands(arguments) if each != "!"), None)
        if bool(file and (file.executable or "-x" not in arguments)) == ("!" in arguments):
            raise CommandError("")
        return ""

    def _cp(self, arguments: list[str]) -> str:
        if len(paths := _operands(arguments)) != 2:
            raise CommandError("missing file operand")
        source, target = paths
        folder = target.endswith("/") or _name(target) == "/tmp"
        self.files[_name(posixpath.join(target, _name(source)) if folder else target)] = self._file(
            "cp", source
        )
        return ""

    def _mv(self, arguments: list[str]) -> str:
        self._cp(arguments)
        source, target = map(_name, _operands(arguments))
        if source != target:
            self.files.pop(source, None)
        return ""

    def _chmod(self, arguments: list[str]) -> str:
        mode, *paths = [each for each in arguments if each != "-R"] or [""]
        for name in self._matching("chmod", paths):
            if re.fullmatch("[0-7]{1,4}", mode):
                self.files[name] = replace(self.files[name], executable=bool(int(mode, 8) & 0o100))
            elif "x" in mode or "=" in mode:
                self.files[name] = replace(self.files[name], executable="x" in mode and "-" not in mode)
        return ""

    def _sed(self, arguments: list[str]) -> str:
        """It knows s/a/b/, /a/d, 2d and 2i text. A pattern is plain text, but for ^, $ and .*"""
        script, *paths = _operands(arguments) or [""]
        said = ""
        for name in self._matching("sed", paths):
            text = _edited(self.files[name].text, script)
            said += (
                self._set([name], text, append=False) if any(each[:2] == "-i" for each in arguments) else text
            )
        return said


def _name(path: str) -> str:
    whole = posixpath.normpath(posixpath.join(HOME, re.sub("^~", HOME, path)))
    return whole.removeprefix(f"{HOME}/")


def _operands(arguments: Sequence[str]) -> list[str]:
    return [each for each in arguments if not each.startswith("-")]


def _printed(arguments: Sequence[str], *, raw: bool) -> str:
    text = " ".join(each for each in arguments if each not in ("-e", "-n"))
    return text if raw else text.replace("\\n", "\n")


def _edited(text: str, script: str) -> str:
    def pattern(given: str) -> str:
        body = given.removeprefix("^").removesuffix("$").replace("\\", "")
        # More than a few wildcards could take for ever.
        return (
            "^" * (given[:1] == "^")
            + ".*".join(map(re.escape, body.split(".*", 2)))
            + "$" * (given[-1:] == "$")
        )

    lines = text.splitlines()
    if swap := re.fullmatch(r"s([/|#,])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1g?", script):
        new = swap[3].replace("\\n", "\n").replace("\\", "")
        lines = [
            re.sub(pattern(swap[2]), lambda old: new.replace("&", old[0]), line, count=1) for line in lines
        ]
    elif drop := re.fullmatch(r"/(.+)/d", script):
        lines = [line for line in lines if not re.search(pattern(drop[1]), line)]
    elif span := re.fullmatch(r"(\d{1,3}|\$)(?:,(\d{1,3}|\$))?d", script):
        first, last = (len(lines) if each == "$" else int(each) for each in (span[1], span[2] or span[1]))
        del lines[max(first - 1, 0) : last]
    elif insert := re.fullmatch(r"(\d{1,3})([ia])\\?\s*(.+)", script):
        lines.insert(max(int(insert[1]) - (insert[2] == "i"), 0), insert[3])
    else:
        raise CommandError("sed: unknown command")
    return "".join(f"{line}\n" for line in lines)
