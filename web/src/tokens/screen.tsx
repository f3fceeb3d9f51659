import { Alert, Badge, Button, Group, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { hasExpired, type IssuedToken, type Token } from "@tenax/core/access-tokens";
import { changesTasks } from "@tenax/core/callers";
import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Redirect } from "wouter";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useFormats } from "../base/format";
import { useIsAdmin } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { Code } from "../parts/code";
import { DeleteDialog } from "../parts/delete-dialog";
import { IfMay } from "../parts/if-may";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Loaded } from "../parts/states";
import { AddDialog } from "./add-dialog";
import { tokenWords } from "./words";

export default function TokensScreen() {
  return useIsAdmin() ? <Tokens /> : <Redirect to="/" replace />;
}

function Tokens() {
  const t = useWords(tokenWords);
  const { close } = useWords(commonWords);
  const list = useQuery({ queryKey: ["tokens"], queryFn: () => api.tokens.list() });
  const [isAdding, setIsAdding] = useState(false);
  const [issued, setIssued] = useState<IssuedToken>();
  const button = (
    <IfMay to="approve">
      <Button leftSection={<Plus size={16} />} onClick={() => setIsAdding(true)}>
        {t.add}
      </Button>
    </IfMay>
  );
  return (
    <Page title={t.title} description={t.description} actions={button} width={860}>
      {issued && (
        <Alert
          color="gray"
          title={t.made(issued.name)}
          withCloseButton
          closeButtonLabel={close}
          onClose={() => setIssued(undefined)}
        >
          <Stack gap="xs">
            {t.copyNow}
            <Code text={issued.token} wraps />
          </Stack>
        </Alert>
      )}
      <Loaded query={list}>
        {(tokens) =>
          tokens.length === 0 ? (
            <Empty icon={KeyRound} title={t.none}>
              {t.noneAdvice}
            </Empty>
          ) : (
            <Rows label={t.title}>
              {tokens.map((token) => (
                <TokenRow key={token.name} token={token} />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {isAdding && <AddDialog onAdded={setIssued} onClose={() => setIsAdding(false)} />}
    </Page>
  );
}

function TokenRow({ token }: { token: Token }) {
  const t = useWords(tokenWords);
  const { roles } = useWords(commonWords);
  const { date } = useFormats();
  const [isRevoking, setIsRevoking] = useState(false);
  const { name, role, user, approves, expiresAt } = token;
  const facts = [
    user !== name && t.standsFor(user),
    changesTasks(role) && t.approves[approves],
    expiresAt && (hasExpired(token) ? t.expired : t.expires(date(expiresAt))),
  ];
  return (
    <Group component="li" gap="xs" wrap="nowrap">
      <Stack gap={2} flex={1} miw={0}>
        <Group gap="xs">
          <Text size="sm" fw={500}>
            {name}
          </Text>
          <Badge color="gray">{roles[role]}</Badge>
        </Group>
        <Text size="xs" c="dimmed">
          {facts.filter(Boolean).join(" · ")}
        </Text>
      </Stack>
      <IconButton icon={Trash2} label={t.revokeOne(name)} onClick={() => setIsRevoking(true)} />
      {isRevoking && (
        <DeleteDialog
          title={t.revokeTitle}
          verb={t.revoke}
          name={name}
          consequence={t.revokeConsequence}
          remove={() => api.tokens.revoke(name)}
          refreshes={["tokens"]}
          onClose={() => setIsRevoking(false)}
        />
      )}
    </Group>
  );
}
