"""What all verbs share: their options, their help, and how their arguments are told apart."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from .._protocol.choices import ALLOW_EDITS, ALLOW_SIDE_EFFECTS

# As click appends one to an option's help: alone in brackets, or after the default.
_RANGE = re.compile(r"  \[[\d<=>]*x[\d<=>]+\]$|; [\d<=>]*x[\d<=>]+(?=\]$)")


class Synonym(click.Option):
    """An option that is a second name for the parameter `of`. The verb gets only that one."""

    def __init__(self, *args: Any, of: str, **named: Any) -> None:
        super().__init__(*args, **named)
        self.of = of

    def merge(self, ctx: click.Context) -> None:
        if (value := ctx.params.pop(self.name or "", None)) is None:
            return
        is_given = ctx.get_parameter_source(self.of) is ParameterSource.COMMANDLINE
        if is_given and (other := ctx.params[self.of]) != value:
            message = f"The number of ticks is given twice, as {other} and as {value}."
            raise click.UsageError(f"{message} Give it once.", ctx)
        ctx.params[self.of] = value
        ctx.set_parameter_source(self.of, ParameterSource.COMMANDLINE)


class Verb(click.Command):
    """A command with examples, whose arguments may begin with a dash: `-3`, `-inf`, `-speed`."""

    examples: tuple[str, ...] = ()

    def options_taking_values(self, ctx: click.Context) -> dict[str, bool]:
        return {
            spelling: not option.is_flag
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for spelling in option.opts + option.secondary_opts
        }

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = self.options_taking_values(ctx)
        options: list[str] = []
        values: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--":
                values.extend(rest)
            elif word in takes_value or word.startswith("--"):
                options.append(word)
                if takes_value.get(word):
                    if (value := next(rest, None)) is None:
                        raise click.UsageError(f"Option {word} needs a value.", ctx)
                    options.append(value)
            else:
                values.append(word)
        try:
            left_over = super().parse_args(ctx, [*options, "--", *values])
        except click.NoSuchOption as error:
            if self.name != "call" or error.possibilities:
                raise
            keyword = f"{error.option_name.lstrip('-')}=VALUE"
            advice = f"Write a command's argument as {keyword}, or put -- before a value."
            raise click.UsageError(f"No such option {error.option_name}. {advice}", ctx) from None
        except click.UsageError as error:
            if "extra argument" not in error.message or "-i" not in takes_value:
                raise
            advice = "Quote an expression that holds spaces. Choose a game with -i NAME."
            raise click.UsageError(f"{error.message}. {advice}", ctx) from None
        for each in self.params:
            if isinstance(each, Synonym):
                each.merge(ctx)
        return left_over

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Without the ranges of numbers, such as `[x>=0]`. An error names the range."""
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        records = filter(None, (each.get_help_record(ctx) for each in options))
        with formatter.section("Options"):
            formatter.write_dl([(name, _RANGE.sub("", text)) for name, text in records])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\n{'Example' if len(self.examples) == 1 else 'Examples'}:\n")
        for example in self.examples:
            formatter.write(f"  crafter-debug {example}\n")


class Seconds(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """An argument that is a time: 0.5, 30s or 250ms."""

    name = "seconds"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            seconds = float(text[:-2]) / 1000 if text.endswith("ms") else float(text.rstrip("s"))
        except ValueError:
            seconds = -1
        if not seconds >= 0:
            self.fail(f"{text!r} is not a time. Give seconds: 0.5, 30s or 250ms.", param, ctx)
        return seconds


WHICH_GAME = "The game's name, id or pid, if several run. Or set CRAFTER_DEBUG_INSTANCE."
json_option = click.option("--json", "as_json", is_flag=True, help="Print the reply as JSON.")
no_step_option = click.option(
    "--no-step", is_flag=True, help="Do not step a paused game. Wait for another client to do so."
)
edits_option = click.option("--allow-edits", is_flag=True, help=ALLOW_EDITS)
side_effects_option = click.option("--allow-side-effects", is_flag=True, help=ALLOW_SIDE_EFFECTS)


def tick_options(fn: Callable[..., None]) -> Callable[..., None]:
    """For a verb that can read the past. It gets them as `past`, to add to its request."""

    @functools.wraps(fn)
    def read(*args: Any, tick: int | None, allow_side_effects: bool, **named: Any) -> None:
        from .._client.arguments import at_tick

        fn(*args, past=at_tick(tick, allow_side_effects), **named)

    meaning = "Look at the past: the end of tick T. A negative T counts back from now."
    return click.option("--tick", type=int, metavar="T", help=meaning)(side_effects_option(read))


def ticks_option(
    default: int, meaning: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--ticks", type=click.IntRange(1), default=default, metavar="N", help=meaning
    )


def ticks_synonym(
    spelling: str, *, of: str, least: int = 1, meaning: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Another way to give a number of ticks. Without a `meaning`, the help leaves it out."""
    return click.option(
        spelling,
        f"{spelling.lstrip('-')}_synonym",
        cls=Synonym,
        of=of,
        type=click.IntRange(least),
        metavar="N",
        help=meaning,
        hidden=meaning is None,
    )


def local_verb(*examples: str, cls: type[Verb] = Verb) -> Callable[[Callable[..., Any]], Verb]:
    """Declares a verb. The first word of its first example is its name."""

    def declare(fn: Callable[..., Any]) -> Verb:
        command = click.command(examples[0].split()[0], cls=cls)(fn)
        command.examples = examples
        return command

    return declare


def verb(*examples: str, several: bool = False) -> Callable[[Callable[..., None]], Verb]:
    """Declares a verb that talks to a host, which its function gets as first argument."""

    def declare(fn: Callable[..., None]) -> Verb:
        @functools.wraps(fn)
        def run(
            instance: tuple[str, ...], timeout: float | None, as_json: bool, **arguments: Any
        ) -> None:
            from .remote import Remote, run_on_one, run_on_several  # `run` needs no client.

            act = functools.partial(fn, **arguments)
            if len(instance) < 2:
                chosen = instance[0] if instance else os.environ.get("CRAFTER_DEBUG_INSTANCE")
                sys.exit(run_on_one(act, Remote(chosen, timeout, as_json)))
            if not several:
                raise click.UsageError("Give -i once. Only pause, resume and step take several.")
            hosts = [Remote(each, timeout, as_json, alone=False) for each in instance]
            sys.exit(run_on_several(act, hosts))

        repeat = " Repeat it to act on several games." if several else ""
        which = f"{WHICH_GAME}{repeat}"
        command = local_verb(*examples)(run)
        click.option("-i", "--instance", multiple=True, metavar="NAME", help=which)(command)
        click.option("--timeout", type=Seconds(), help="Give up after this long.")(command)
        json_option(command)
        return command

    return declare
