import { NativeSelect, TextInput } from "@mantine/core";
import { APPROVAL_PLACES, type ApprovalPlace, type IssuedToken } from "@tenax/core/access-tokens";
import { changesTasks, TOKEN_ROLES, type TokenRole } from "@tenax/core/callers";
import { useState } from "react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { tokenWords } from "./words";

const DAY_MS = 86_400_000;
const LIVES_IN_DAYS = [0, 7, 30, 90, 365];

export function AddDialog({ onAdded, onClose }: { onAdded(token: IssuedToken): void; onClose(): void }) {
  const t = useWords(tokenWords);
  const common = useWords(commonWords);
  const [name, setName] = useState("");
  const [user, setUser] = useState("");
  const [role, setRole] = useState<TokenRole>("user");
  const [approves, setApproves] = useState<ApprovalPlace>("api");
  const [days, setDays] = useState(0);
  const add = useCommand(
    () =>
      api.tokens.add({
        name: name.trim(),
        role,
        ...(changesTasks(role) && { user: user.trim() || undefined, approves }),
        expiresAt: days > 0 ? new Date(Date.now() + days * DAY_MS).toISOString() : undefined,
      }),
    {
      showsError: true,
      refreshes: ["tokens"],
      onSuccess(token) {
        onAdded(token);
        onClose();
      },
    },
  );
  return (
    <Dialog
      title={t.add}
      verb={common.add}
      command={add}
      isDisabled={!name.trim()}
      onSubmit={add.mutate}
      onClose={onClose}
    >
      <TextInput
        label={t.name}
        value={name}
        onChange={({ target }) => setName(target.value)}
        autoComplete="off"
        data-autofocus
      />
      <NativeSelect
        label={t.role}
        data={TOKEN_ROLES.map((value) => ({ value, label: common.roles[value] }))}
        value={role}
        onChange={({ target }) => setRole(target.value as TokenRole)}
      />
      {changesTasks(role) && (
        <>
          <TextInput
            label={t.user}
            description={t.userHelp}
            value={user}
            onChange={({ target }) => setUser(target.value)}
            autoComplete="off"
          />
          <NativeSelect
            label={t.approval}
            data={APPROVAL_PLACES.map((value) => ({ value, label: t.approves[value] }))}
            value={approves}
            onChange={({ target }) => setApproves(target.value as ApprovalPlace)}
          />
        </>
      )}
      <NativeSelect
        label={t.expiry}
        data={LIVES_IN_DAYS.map((each) => ({ value: String(each), label: each > 0 ? t.inDays(each) : t.never }))}
        value={days}
        onChange={({ target }) => setDays(Number(target.value))}
      />
    </Dialog>
  );
}
