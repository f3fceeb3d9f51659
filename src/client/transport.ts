import { isObject, tryParseJson } from "../core/json.js";

/** The server's refusal. Its message names the cause. */
export class ApiError extends Error {
  override readonly name = "ApiError";

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface ClientOptions {
  url: string;
  token: string;
  fetch?(request: Request): Response | Promise<Response>;
}

export class Transport {
  constructor(private readonly options: ClientOptions) {}

  async json<T>(method: string, path: string, body?: object, headers: Record<string, string> = {}): Promise<T> {
    const content = body && { body: JSON.stringify(body), headers: { ...headers, "content-type": "application/json" } };
    return (await (await this.request(path, { method, ...content })).json()) as T;
  }

  async request(path: string, init: RequestInit = {}): Promise<Response> {
    const { url, token, fetch: send } = this.options;
    const options = { ...init, headers: { ...init.headers, authorization: `Bearer ${token}` } };
    const response = await (send ? send(new Request(url + path, options)) : fetch(url + path, options));
    if (response.ok) return response;
    const problem = tryParseJson(await response.text());
    const detail = isObject(problem) && problem.detail;
    throw new ApiError(response.status, String(detail || `${url} answered ${response.status}.`));
  }
}
