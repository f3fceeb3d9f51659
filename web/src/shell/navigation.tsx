import { Button, Group, Text, VisuallyHidden } from "@mantine/core";
import type { Page } from "@tenax/core/pages";
import {
  BookOpen,
  CalendarClock,
  Cpu,
  FlaskConical,
  KeyRound,
  List,
  LogOut,
  type LucideIcon,
  Plug,
  SquarePen,
  Stethoscope,
} from "lucide-react";
import { Link, useLocation } from "wouter";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand, useRights, useSession } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { IfMay } from "../parts/if-may";
import { RecentTasks } from "../tasks/recent";
import css from "./frame.module.css";
import logo from "./logo.svg";
import { Preferences } from "./preferences";
import { words } from "./words";

const ICONS: Record<Page, LucideIcon> = {
  tasks: List,
  schedules: CalendarClock,
  knowledge: BookOpen,
  evaluations: FlaskConical,
  servers: Plug,
  model: Cpu,
  doctor: Stethoscope,
  tokens: KeyRound,
};

export function Brand() {
  return (
    <Link href="/" className={css.brand}>
      <img src={logo} alt="" width={24} height={24} />
      Tenax
    </Link>
  );
}

export function Navigation() {
  const t = useWords(words);
  const { roles } = useWords(commonWords);
  const session = useSession();
  const { seeAll } = useRights();
  const [path] = useLocation();
  const signOut = useCommand(() => api.session.signOut(), { onSuccess: () => location.assign("/") });
  const linkTo = (page: Page) => {
    const Icon = ICONS[page];
    // A task is marked in the list of recent ones.
    const isCurrent = page === "tasks" ? path === "/tasks" : path.startsWith(`/${page}`);
    return (
      <Link key={page} href={`/${page}`} className={css.link} aria-current={isCurrent ? "page" : undefined}>
        <Icon size={16} />
        {t.pages[page]}
      </Link>
    );
  };
  return (
    <nav aria-label={t.navigation} className={css.navigation}>
      <IfMay to="change">
        <Button component={Link} href="/" variant="default" flex="none" mb={8} leftSection={<SquarePen size={16} />}>
          {t.newTask}
        </Button>
      </IfMay>
      {(["tasks", "schedules", "knowledge"] as const).map(linkTo)}
      {seeAll && linkTo("evaluations")}
      <div className={css.recent}>
        <RecentTasks />
      </div>
      {(["servers", "model", "doctor"] as const).map(linkTo)}
      {session?.isAdmin && linkTo("tokens")}
      <Group gap={2} className={css.foot}>
        {session && (
          <Text size="xs" c="dimmed" w="100%" px={10} pb={4} truncate>
            <VisuallyHidden>{t.signedInAs} </VisuallyHidden>
            {session.name} · {roles[session.role]}
          </Text>
        )}
        <Preferences />
        <IconButton icon={LogOut} label={t.signOut} onClick={() => signOut.mutate()} />
      </Group>
    </nav>
  );
}
