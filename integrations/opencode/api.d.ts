// The parts of opencode's plugin APIs that the plugin uses.

/** What 2.x gives to `setup`. */
export interface Context {
  location: { directory: string };
  event: {
    subscribe(options: { signal: AbortSignal }): AsyncIterable<{ type: string; data: { sessionID: string } }>;
  };
  session: {
    hook(name: "compaction" | "context", handler: (request: Request) => Promise<void>): Promise<unknown>;
    synthetic(message: { sessionID: string; text: string; resume: boolean }): Promise<unknown>;
  };
}

interface Request {
  sessionID: string;
  messages: { role: string; content: { type: string; text?: string }[] }[];
}

/** What 1.x gives to `server`. */
export interface Input {
  directory: string;
  /** Its client has no method for storing a part, although its server has the route. */
  client: { _client?: { patch(request: { url: string; body: object; headers: object }): Promise<unknown> } };
}

/** What 1.x takes from `server`. */
export interface Hooks {
  event(input: { event: { type: string; properties: { sessionID: string } } }): Promise<void>;
  "experimental.session.compacting"(input: { sessionID: string }, output: { context: string[] }): Promise<void>;
  "experimental.chat.messages.transform"(input: object, output: { messages: Message[] }): Promise<void>;
}

interface Message {
  info: { id: string; sessionID: string; role: string };
  parts: { id: string }[];
}
