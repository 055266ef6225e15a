"""The playable window: its events and its frames. It draws only when something has changed."""

import time
from pathlib import Path

import pygame

from golf_env.cards import ACTIONS, COLUMNS, DRAW
from golf_env.errors import InputError
from golf_scripts.window.commands import menus
from golf_scripts.window.dialogs.files import FileDialogs
from golf_scripts.window.dialogs.manager import Dialogs
from golf_scripts.window.dialogs.results import show_result
from golf_scripts.window.matches import Race
from golf_scripts.window.menus import MenuBar, key_name
from golf_scripts.window.scene import BUTTONS, Scene
from golf_scripts.window.screen import UNCOVERED, GlidingTable, frame_rate
from golf_scripts.window.session import Session
from golf_scripts.window.style import Style

_KEY_ACTIONS = {str(column + 1): column for column in range(COLUMNS)} | {"Space": DRAW, "D": DRAW}
_ALSO = {"Ctrl+Z": "Backspace"}
_SETTLING_FRAMES = 15  # pygame_gui's controls take some frames to answer an event
_DIMMED = (0, 0, 0, 100)


class App:
    def __init__(self, window: pygame.Window, session: Session) -> None:
        self.window = window
        self.session = session
        self.running = True
        self.dialogs = Dialogs(session)
        self.files = FileDialogs(self.dialogs)
        self.menu_bar = MenuBar(menus(self.dialogs, self.files, self._exit))
        self.table = GlidingTable(session.game.board)
        self._cursor: int | None = None
        self._pointed = ""
        self._minimised = False
        self._drawn: tuple[Scene, object] | None = None  # the last scene, and what lay over it
        self._settling = 0
        pygame.key.start_text_input()

    @property
    def scene(self) -> Scene:
        scene = Scene.from_session(self.session, self.window.size, self._cursor)
        if self.dialogs.current and not scene.urgent:
            # The table's prompt names keys that the dialog would take, so hide the prompt.
            scene = scene._replace(status="")
        enabled = tuple(name for name in BUTTONS if self.menu_bar.item(name).enabled())
        pointed = self._pointed if self._pointed in enabled else ""
        return scene._replace(enabled=enabled, pointed=pointed)

    def _exit(self) -> None:
        def leave() -> None:
            self.running = False

        self.session.save()
        if self.session.in_progress and not self.session.unfinished.safe:
            text = f"This {self.session.kind} could not be saved, so it will not come back."
            self.dialogs.question("Exit?", text, {"Keep playing": None, "Exit": leave})
        else:
            leave()

    def run(self) -> None:
        clock = pygame.Clock()
        try:
            while self.running:
                has_drawn = self.frame()
                clock.tick(frame_rate(has_drawn))
        finally:
            self.dialogs.dismiss()  # which also stops a review
            self.session.record.remember("size", self.window.size)
            self.session.close()

    def frame(self) -> bool:
        """Return whether anything was drawn."""
        session = self.session
        style = Style.fitting(self.window.size)
        self.menu_bar.style = style
        self.dialogs.restyle(style)

        for event in pygame.event.get():
            self.handle(event)
        session.poll()
        if self.dialogs.current and self.dialogs.current.tick():
            self._settling = max(self._settling, 1)

        self.table.show(session.game.board, session.preferences.animations)
        if not (self.dialogs.current or self.menu_bar.open or self.table.gliding):
            self._speak_up()
        is_paused = self.dialogs.current is not None or self._minimised or session.dealing
        session.game.run_clock(not is_paused)
        return self._draw()

    def _speak_up(self) -> None:
        session = self.session
        awaits_rival = isinstance(session.match, Race) and not session.match.rival_is_done
        if session.notices:
            self.dialogs.notice(session.notices.pop(0))
        elif session.result_due and not awaits_rival:
            session.result_due = False
            show_result(self.dialogs)

    def handle(self, event: pygame.Event) -> None:
        key: str | None = None
        if event.type == pygame.KEYDOWN:
            pressed = key_name(event)
            key = _ALSO.get(pressed, pressed)
        shortcut = self.menu_bar.shortcut(key) if key else None
        dialog = self.dialogs.current
        self._settling = _SETTLING_FRAMES

        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self._exit()
        elif event.type in (pygame.WINDOWMINIMIZED, *UNCOVERED):
            self._minimised = event.type == pygame.WINDOWMINIMIZED
            self._drawn = None
        elif dialog and not (shortcut and dialog.passes(shortcut.keys) and shortcut.enabled()):
            dialog.handle(event)
        elif not dialog and self.menu_bar.handle(event):
            pass
        elif shortcut:
            self.dialogs.dismiss()
            self.menu_bar.choose(shortcut)
        elif key:
            self._press(key)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self._click(event.button, event.pos)
        elif event.type == pygame.MOUSEMOTION:
            self._pointed = self.scene.button_at(event.pos)
        elif event.type == pygame.WINDOWLEAVE:
            self._pointed = ""
        elif event.type == pygame.DROPFILE:
            try:
                self.files.open_file(Path(event.file))
            except InputError as error:
                self.session.notices.append(str(error))

    def _press(self, key: str) -> None:
        if key in _KEY_ACTIONS:
            self.session.move(_KEY_ACTIONS[key])
        elif key in ("Left", "Right"):
            step = 1 if key == "Right" else -1
            self._cursor = 0 if self._cursor is None else (self._cursor + step) % ACTIONS
        elif key in ("Down", "Up"):
            self._cursor = DRAW if key == "Down" else 0
        elif key == "Enter" and self._cursor is not None:
            self.session.move(self._cursor)

    def _click(self, button: int, point: tuple[int, int]) -> None:
        self._cursor = None
        action = self.scene.layout.action_at(self.session.game.board, point)
        if button == pygame.BUTTON_RIGHT:
            self.session.move(DRAW)
        elif button == pygame.BUTTON_LEFT:
            if action is not None:
                self.session.move(action)
            elif name := self.scene.button_at(point):
                self.menu_bar.choose(self.menu_bar.item(name))

    def _draw(self) -> bool:
        surface = self.window.get_surface()
        scene = self.scene
        dialog = self.dialogs.current

        # While a card glides, the time makes each frame differ from the last.
        glide = time.monotonic() if self.table.gliding else None
        menu = (self.menu_bar.open, self.menu_bar.row)
        sheet = (dialog.sheet, dialog.error) if dialog else None
        above = (glide, menu, sheet)
        last = self._drawn
        self._drawn = (scene, above)

        changed = last != self._drawn
        if changed:
            if last and last[1] == above and last[0]._replace(time=scene.time) == scene:
                surface.set_clip(scene.layout.panel)  # only the clock has moved
            scene.draw(surface, self.table)
            self.menu_bar.draw(surface)
            if dialog:
                shade = pygame.Surface(surface.size, pygame.SRCALPHA)
                shade.fill(_DIMMED)
                surface.blit(shade)
                self._settling = _SETTLING_FRAMES
            surface.set_clip(None)

        if dialog and self._settling:
            dialog.sheet.draw(surface, dialog.focus, dialog.error)
            changed = True
            self._settling = max(self._settling - 1, 0)
        if changed:
            self.window.flip()
        return changed
