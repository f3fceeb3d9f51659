import { z } from "zod";

export interface BrowserSettings {
  program?: string;
  /** The name of a profile that is kept in the home, with its logins. */
  profile?: string;
  /** It has a window. */
  isVisible: boolean;
  /** The user's own browser, which is attached to. */
  cdpUrl?: string;
}

export const browserSchema = z
  .strictObject({
    program: z.string().trim().min(1),
    profile: z.string().regex(/^[\w-]{1,60}$/, "may have only letters, digits, - and _"),
    visible: z.boolean(),
    cdp_url: z
      .string()
      .trim()
      .regex(/^((https?|wss?):\/\/\S+)?$/, "must be an address such as http://127.0.0.1:9222"),
  })
  .partial();

export function readBrowser(
  { program, profile, visible, cdp_url }: z.output<typeof browserSchema>,
  env: (name: string) => string | undefined,
): BrowserSettings {
  const hasScreen = process.platform === "darwin" || Boolean(env("DISPLAY") ?? env("WAYLAND_DISPLAY"));
  return {
    program: env("TENAX_BROWSER") ?? program,
    profile,
    isVisible: visible ?? (profile !== undefined && hasScreen),
    cdpUrl: cdp_url || undefined,
  };
}
