// The WebSocket to the inspector's server. It connects again by itself.

const MS_BETWEEN_TRIES = 1000;

/** A question that was not answered. Its `code` is one of the protocol's. */
export class Failure extends Error {
  /** @param {{code: string, message: string, needs_consent?: boolean}} facts */
  constructor(facts) {
    super(facts.message);
    this.code = facts.code;
    /** Whether it would be answered if the game's side effects were allowed. */
    this.needsConsent = facts.needs_consent ?? false;
  }
}

/** @param {unknown} error */
export function isCancelled(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

export class Connection {
  /** @type {"opening" | "open" | "lost"} */
  state = "opening";
  #socket = this.#open();
  #lastId = 0;
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: unknown) => void} & Following>} */
  #waiting = new Map();
  #onChange;

  /** @param {() => void} onChange It is called when `state` has changed. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  #open() {
    const socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
    socket.onopen = () => {
      this.state = "open";
      this.#onChange();
    };
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onclose = () => {
      this.state = "lost";
      for (const each of this.#waiting.values()) each.reject(lost());
      this.#waiting.clear();
      this.#onChange();
      setTimeout(() => {
        this.#socket = this.#open();
      }, MS_BETWEEN_TRIES);
    };
    return socket;
  }

  /** @param {{id: number, progress?: ProgressItem, result?: unknown, error?: any}} message */
  #receive(message) {
    const waiting = this.#waiting.get(message.id);
    if (message.progress) return waiting?.onProgress?.(message.progress);
    this.#waiting.delete(message.id);
    if (message.error) waiting?.reject(new Failure(message.error));
    else waiting?.resolve(message.result);
  }

  /**
   * @template {keyof Answers} Question
   * @param {string | null} host @param {Question} question @param {object} params
   * @param {Following} following
   * @returns {Promise<Answers[Question]>}
   */
  async ask(host, question, params, { signal, onProgress } = {}) {
    signal?.throwIfAborted();
    if (this.state !== "open") throw lost();
    const id = ++this.#lastId;
    const cancel = () => {
      this.#waiting.get(id)?.reject(signal?.reason);
      if (this.#waiting.delete(id)) this.#socket.send(JSON.stringify({ cancel: id }));
    };
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject, onProgress });
        this.#socket.send(JSON.stringify({ id, host, question, params }));
      });
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }
}

function lost() {
  return new Failure({ code: "closed", message: "The page has lost its server." });
}
