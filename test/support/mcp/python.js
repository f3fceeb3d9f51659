import { join } from "node:path";
import { pythonWith } from "../python.js";

export { hasVenv } from "../python.js";
export const NOTES_SERVER = join(import.meta.dirname, "notes.py");
export const pythonWithSdk = () => pythonWith("mcp", "2.4.1");
