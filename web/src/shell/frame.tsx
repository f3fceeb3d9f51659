import { Drawer, Group } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { Menu, SquarePen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useRoute } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useRights } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import css from "./frame.module.css";
import { Brand, Navigation } from "./navigation";
import { words } from "./words";

export function Frame({ children }: { children: ReactNode }) {
  const t = useWords(words);
  const isWide = useMediaQuery("(min-width: 75em)", true, { getInitialValueInEffect: false });
  const [isOnTask] = useRoute("/tasks/:id");
  const { change } = useRights();
  const [isOpen, setIsOpen] = useState(false);
  return (
    <div className={css.frame} data-wide={isWide || undefined}>
      <a href="#content" className={css.skip}>
        {t.skip}
      </a>
      {isWide ? (
        <header className={css.sidebar}>
          <Group px={16} h={56}>
            <Brand />
          </Group>
          <Navigation />
        </header>
      ) : (
        <header className={isOnTask ? css.corner : css.bar}>
          <IconButton icon={Menu} size="lg" label={t.openMenu} aria-expanded={isOpen} onClick={() => setIsOpen(true)} />
          {!isOnTask && <Brand />}
          {!isOnTask && change && (
            <IconButton icon={SquarePen} size="lg" label={t.newTask} onClick={() => navigate("/")} />
          )}
          <Drawer
            opened={isOpen}
            onClose={() => setIsOpen(false)}
            onClick={({ target }) => target instanceof Element && target.closest("a") && setIsOpen(false)}
            size={300}
            title={<Brand />}
            closeButtonProps={{ "aria-label": t.closeMenu }}
            classNames={{ content: css.drawer, header: css.drawerHeader, body: css.drawerBody }}
          >
            <Navigation />
          </Drawer>
        </header>
      )}
      <main id="content" tabIndex={-1} className={css.content}>
        {children}
      </main>
    </div>
  );
}
