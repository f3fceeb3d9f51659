import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { connection, queries } from "../base/api";
import { sessionQuery } from "../base/queries";
import { useStore } from "../base/store";
import { LOCALES, language } from "../base/words";
import { Loaded } from "../parts/states";
import { Frame } from "./frame";
import { Reconnecting } from "./reconnecting";
import { Screens } from "./screens";
import { SignIn } from "./sign-in";

const RETRY_MS = 1000;

export function App() {
  const state = useStore(connection);
  const locale = LOCALES[useStore(language)];
  const session = useQuery({ ...sessionQuery, refetchInterval: state === "down" && RETRY_MS });
  useEffect(() => {
    document.documentElement.lang = locale;
  }, [locale]);
  // What was asked for during a break is asked for again after it.
  useEffect(() => connection.subscribe(() => connection.get() === "up" && void queries.invalidateQueries()), []);
  // The next person to sign in must not be shown what the last one saw.
  useEffect(() => {
    if (state === "signed out") queries.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" });
  }, [state]);

  if (state === "signed out") return <SignIn />;
  return (
    <>
      <Reconnecting />
      <Loaded query={session}>
        {() => (
          <Frame>
            <Screens />
          </Frame>
        )}
      </Loaded>
    </>
  );
}
