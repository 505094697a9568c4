// Puts the page together.

import { onKeys, part } from "./dom.js";
import { Game } from "./game.js";
import { addSplitters, tabs } from "./layout.js";
import { banner, notices } from "./panels/banner.js";
import { chooser } from "./panels/chooser.js";
import { commandsPanel } from "./panels/commands.js";
import { consolePanel } from "./panels/console.js";
import { logPanel } from "./panels/log.js";
import { picturePanel } from "./panels/picture.js";
import { pixelPanel } from "./panels/pixel.js";
import { profilePanel } from "./panels/profile.js";
import { sourcePanel } from "./panels/source.js";
import { statePanel } from "./panels/state.js";
import { toolbar } from "./panels/toolbar.js";
import { Pictures } from "./pictures.js";
import { timeline } from "./timeline/timeline.js";
import { watch } from "./watching.js";

const game = new Game();
const pictures = new Pictures(game);

const gameKeys = toolbar(game, part("toolbar"));
banner(game, part("banner"));
notices(game, part("notices"));
chooser(game, part("chooser"));
picturePanel(game, pictures, part("picture"));
pixelPanel(game, part("pixel"));
const stateKeys = statePanel(game, part("state"));
tabs(part("details"), {
  Source: (tab) => sourcePanel(game, tab),
  Profile: (tab) => profilePanel(game, tab),
  Log: (tab) => logPanel(game, tab),
  Console: (tab) => consolePanel(game, tab),
  Commands: (tab) => commandsPanel(game, tab),
});
const timeKeys = timeline(game, pictures, part("timeline"));
addSplitters(part("panels"), [part("state"), part("right")]);

onKeys(document.body, {
  ...gameKeys,
  ...stateKeys,
  ...timeKeys,
  " ": () => (game.cursor === null && !game.isPlayingBack ? gameKeys : timeKeys)[" "](),
});
watch(game);
