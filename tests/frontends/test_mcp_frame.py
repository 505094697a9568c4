"""An agent looks inside a frame, through the MCP tools."""

from agent import serving_here
from support import GAMES, line, write_game


async def test_an_agent_picks_a_pixel_asks_why_and_outlines_it():
    painter = GAMES / "painter.py"
    async with serving_here() as agent:
        await agent("launch", script=str(painter))
        await agent("step", plan="Wait 5\n\nhold LEFT 7  # in one call\n")
        assert agent.game["tick"] == 12
        top = (await agent("pick", x=22, y=6))["draws"][0]
        assert "name='low'" in top[0] and f"painter.py:{line('coin', painter)}" in top[1]
        why = await agent("why", expr=f"{top[0].split()[0]}.rect.y")
        assert (why["old"], why["new"]) == (10, 2) and "# the fault" in str(why)

        await agent("screenshot")
        [plain] = agent.pictures
        assert await agent("overlay", exprs=["coins"]) == {"exprs": ["coins"]}
        await agent("screenshot")
        assert agent.pictures[0].tobytes() != plain.tobytes()
        await agent("screenshot", overlay=[])
        assert agent.pictures[0].tobytes() == plain.tobytes()


async def test_an_agent_finds_a_leak_and_a_slow_function(tmp_path):
    setup = "kept = []\ndef find_path(): return sum(range(3_000_000))"
    tick = "kept.append(pygame.Surface((100, 100)))\nif n == 3: find_path()"
    async with serving_here() as agent:
        await agent("launch", script=str(write_game(tmp_path / "game.py", tick, setup)))
        growth = await agent("memory", ticks=20)
        assert growth[1].endswith("KiB  kept") and growth[2].endswith("20 more Surface")
        assert any("find_path" in row for row in await agent("profile", tick=3))
