// Drives the adapter with a client that we did not write: node aliens.js COMMAND ALIENS_PY LINE
const assert = require("assert");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

async function main(command, path, line) {
  const client = new DebugClient(command, "dap", "crafter-debug");
  client.defaultTimeout = 60000;
  await client.start();
  const sent = [];
  client._adapterProcess.stdout.on("data", (data) => sent.push(data));
  const thread = { threadId: 1 };
  const top = async () => (await client.stackTraceRequest(thread)).body.stackFrames[0];
  const value = async (expression) =>
    (await client.evaluateRequest({ expression, frameId: (await top()).id })).body.result;
  const moved = async (request, reason) => {
    const [stop] = await Promise.all([client.waitForEvent("stopped"), request]);
    assert.equal(stop.body.reason, reason);
    return top();
  };
  try {
    await client.hitBreakpoint({ module: "pygame.examples.aliens", headless: true, seed: 3 }, { path, line });
    assert.equal(await value("direction"), "0");
    assert.equal((await moved(client.stepInRequest(thread), "step")).name, "Player.move");
    const [locals] = (await client.scopesRequest({ frameId: (await top()).id })).body.scopes;
    await client.setVariableRequest({ ...locals, name: "direction", value: "3" });
    assert.equal((await moved(client.stepOutRequest(thread), "step")).line, line);
    assert.equal((await moved(client.nextRequest(thread), "step")).line, line + 1);
    assert.equal(await value("player.rect.x"), "305");

    await client.setBreakpointsRequest({ source: { path }, breakpoints: [] });
    await moved(client.evaluateRequest({ expression: ":step 10 --hold left", context: "repl" }), "step");
    assert.equal(await value("player.rect.x"), "205");
    await moved(client.stepBackRequest(thread), "step");
    assert.equal(await value("player.rect.x"), "215");

    await client.continueRequest(thread);
    await moved(client.pauseRequest(thread), "pause");
    const ends = [client.waitForEvent("exited"), client.waitForEvent("terminated")];
    await client.terminateRequest();
    assert.equal((await Promise.all(ends))[0].body.exitCode, 0);
  } finally {
    await client.stop();
  }
  process.stdout.write(Buffer.concat(sent));
}

main(process.argv[2], process.argv[3], Number(process.argv[4])).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
