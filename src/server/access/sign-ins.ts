// How a browser is signed in: a link or a token gives it a cookie. A new TENAX_TOKEN ends every link and cookie.
import { createHmac, randomBytes } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { SignInLink } from "../../core/session.js";
import { type SignIn, SignInStore } from "../../store/sign-ins.js";
import type { OpenHome } from "../../tasks/open-home.js";

const DAY_SECONDS = 24 * 3600;
const LIFE_SECONDS = { link: DAY_SECONDS, cookie: 30 * DAY_SECONDS };

export const SIGN_IN_PATH = "/sign-in";

export class SignIns {
  private readonly store: SignInStore;
  /** Cookies do not keep to a port, so each home on a machine needs a name of its own. */
  private readonly cookieName: string;

  constructor(private readonly home: OpenHome) {
    this.store = new SignInStore(home.journal.access);
    this.cookieName = `tenax-${home.journal.id}`;
  }

  async makeLink(origin: string, who: SignIn): Promise<SignInLink> {
    const { code, expiresAt } = await this.issue("link", who);
    const url = `${origin}${SIGN_IN_PATH}?code=${code}`;
    return { url, expiresAt: expiresAt.toISOString() };
  }

  ofLink(code: string): Promise<SignIn | undefined> {
    return this.store.find({ kind: "link", hash: this.hashOf(code) });
  }

  async ofCookie(c: Context): Promise<SignIn | undefined> {
    const code = getCookie(c, this.cookieName);
    return code ? this.store.find({ kind: "cookie", hash: this.hashOf(code) }) : undefined;
  }

  async signIn(c: Context, who: SignIn): Promise<void> {
    const { code } = await this.issue("cookie", who);
    // The server's own port has no TLS, and a browser would not send a secure cookie there.
    const { publicUrl } = this.home.settings.server;
    const secure = c.req.header("x-forwarded-proto") === "https" || publicUrl === `https://${c.req.header("host")}`;
    setCookie(c, this.cookieName, code, { httpOnly: true, sameSite: "Strict", secure, maxAge: LIFE_SECONDS.cookie });
  }

  async signOut(c: Context): Promise<void> {
    const code = deleteCookie(c, this.cookieName);
    if (code) await this.store.remove(this.hashOf(code));
  }

  private async issue(kind: keyof typeof LIFE_SECONDS, who: SignIn) {
    const code = randomBytes(18).toString("hex");
    const expiresAt = new Date(Date.now() + LIFE_SECONDS[kind] * 1000);
    await this.store.add({ kind, hash: this.hashOf(code) }, who, expiresAt);
    return { code, expiresAt };
  }

  private hashOf(code: string): string {
    return createHmac("sha256", this.home.token).update(code).digest("hex");
  }
}
