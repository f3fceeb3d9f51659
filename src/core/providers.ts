/** A maker's hosted endpoint. `model` is only a first suggestion: nothing depends on its name. */
export interface Provider {
  name: string;
  /** The variable that usually holds its key. */
  variable: string;
  address: string;
  model: string;
  /** Whether it takes reasoning efforts. An endpoint that refuses them costs one request. */
  reasons: boolean;
}

const ROWS: [name: string, variable: string, address: string, model: string, reasons: boolean][] = [
  ["OpenAI", "OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-5.5", true],
  ["Anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com", "claude-sonnet-5-5", true],
  ["Gemini", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3.5-flash", true],
  ["DeepSeek", "DEEPSEEK_API_KEY", "https://api.deepseek.com/v1", "deepseek-v4-pro", false],
  ["Qwen", "DASHSCOPE_API_KEY", "https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen-plus", false],
  ["OpenRouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openrouter/auto", false],
];

export const PROVIDERS = ROWS.map(
  ([name, variable, address, model, reasons]): Provider => ({ name, variable, address, model, reasons }),
);
