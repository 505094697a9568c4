// A form for each command that the host has registered, made from its type hints.

import { el, fill, hint, setText, textField } from "../dom.js";
import { Wait } from "../waits.js";

/** @import { Game } from "../game.js" */
/** @import { Tab } from "../layout.js" */

const TYPE_NAMES = {
  integer: "int",
  number: "float",
  string: "str",
  array: "list",
  object: "dict",
  null: "None",
};

/** @param {Game} game @param {Tab} tab */
export function commandsPanel(game, tab) {
  const list = el("div", { class: "commands scroll" });
  fill(tab.body, el("div", { class: "body" }, list));

  /** @param {Command} command */
  function form({ name, doc, signature, schema }) {
    const [wait, result] = [new Wait(game), el("pre", { role: "status" })];
    const fields = Object.entries(schema.properties).map(([key, each]) => {
      const isRequired = schema.required.includes(key);
      return {
        key,
        field: fieldFor(each, isRequired, schema.$defs ?? {}),
        title: each.description,
      };
    });
    const takesMore = /\*\w/.test(signature);
    const more = textField("More arguments", "VALUE or key=VALUE, as in a shell");

    /** The host reads each text by its parameter's type, as it does for the command line. @param {SubmitEvent} event */
    function call(event) {
      event.preventDefault();
      const given = fields.filter(({ field }) => field.value !== "" || field.required);
      const byPlace =
        takesMore && given.every((each, index) => each === fields[index]) && more.value;
      const words = given.map(({ key, field }) =>
        byPlace ? field.value : `${key}=${field.value}`,
      );
      game.moveCursor(null);
      setText(result, "");
      wait.run(`Calling ${name}`, async (following) => {
        setText(
          result,
          (await game.ask("call", { name, words, more: more.value }, following)).text,
        );
        game.refresh();
      });
    }

    return el(
      "form",
      { "aria-label": name, onsubmit: call },
      el(
        "div",
        {},
        el("strong", { class: "mono", title: signature }, name),
        el("button", { type: "submit" }, "Call"),
      ),
      doc && el("p", { class: "dim" }, doc.split("\n\n")[0]),
      el(
        "div",
        { class: "fields" },
        ...fields.map(({ key, field, title }) =>
          el("label", { title }, el("code", {}, key), field),
        ),
        takesMore && more,
      ),
      result,
      wait.element,
    );
  }

  let shown = "";
  game.on("described", () => {
    const commands = game.offers?.commands ?? [];
    if (shown === JSON.stringify(commands)) return;
    shown = JSON.stringify(commands);
    const how = [
      "Put ",
      el("code", {}, "@crafter_debug.command"),
      " on a function of the game's to get a form for it here.",
    ];
    fill(
      list,
      ...commands.map(form),
      !commands.length && hint("This game has no commands", ...how),
    );
  });
}

/** @param {Schema} given @param {boolean} isRequired @param {Record<string, Schema>} definitions */
function fieldFor(given, isRequired, definitions) {
  const resolve = (/** @type {Schema} */ each) =>
    definitions[each.$ref?.split("/").pop() ?? ""] ?? each;
  const members = (given.anyOf ?? [given]).map(resolve);
  const choices = members.map(
    (each) => each.enum ?? { boolean: ["true", "false"], null: ["None"] }[each.type ?? ""],
  );
  const types = members.map(typeName).join(" or ");
  const options = choices.flat().map((choice) => el("option", {}, `${choice ?? "None"}`));
  const field = choices.every(Boolean)
    ? el(
        "select",
        {},
        !isRequired && el("option", { value: "" }, `${given.default} (default)`),
        ...options,
      )
    : el("input", {
        type: "text",
        spellcheck: "false",
        placeholder: given.default ?? types,
        title: types,
      });
  field.required = isRequired;
  return field;
}

/** @param {Schema} schema @returns {string} */
function typeName({ type, title, prefixItems, items }) {
  if (prefixItems) return prefixItems.map(typeName).join(", ");
  if (type === "array" && items) return `${typeName(items)}, …`;
  return title ?? TYPE_NAMES[/** @type {keyof typeof TYPE_NAMES} */ (type)] ?? "any value";
}
