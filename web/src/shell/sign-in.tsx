import { Button, Center, Divider, Group, Paper, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { ApiError } from "@tenax/client";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { apiWith } from "../base/api";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Code } from "../parts/code";
import { usePageTitle } from "../parts/page";
import { Fault } from "../parts/states";
import logo from "./logo.svg";
import { Preferences } from "./preferences";
import { words } from "./words";

export function SignIn() {
  const t = useWords(words);
  const [token, setToken] = useState("");
  const [search] = useSearchParams();
  const signIn = useCommand(() => apiWith(token.trim()).session.signIn(), { showsError: true });
  // A TypeError is for characters that no header, and so no token, can have.
  const isWrong =
    signIn.error instanceof TypeError || (signIn.error instanceof ApiError && signIn.error.status === 401);
  usePageTitle(t.signIn);
  return (
    <Center component="main" mih="100%" p="md">
      <Stack w={400} maw="100%" gap="xs">
        <Paper
          component="form"
          withBorder
          radius="lg"
          p="xl"
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate();
          }}
        >
          <Stack gap="sm">
            <img src={logo} alt="" width={36} />
            <Title order={1} fz={22}>
              {t.signInTitle}
            </Title>
            {search.get("link") === "expired" && <Fault error={{ message: t.linkExpired }} />}
            <Text size="sm" c="dimmed">
              {t.signInAdvice}
            </Text>
            <Code text="tenax web" />
            <Divider label={t.or} />
            <PasswordInput
              label={t.token}
              description={t.tokenAdvice}
              value={token}
              onChange={({ target }) => setToken(target.value)}
              error={isWrong ? t.wrongToken : signIn.error?.message}
              visibilityToggleButtonProps={{ "aria-label": t.showToken }}
            />
            <Button type="submit" loading={signIn.isPending} disabled={!token.trim()}>
              {t.signIn}
            </Button>
          </Stack>
        </Paper>
        <Group>
          <Preferences />
        </Group>
      </Stack>
    </Center>
  );
}
