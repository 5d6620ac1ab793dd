"""The window of `hls walls --pick`."""

import tkinter as tk
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from tkinter import ttk

import numpy as np

from hls_ros.cli.plan_view import PlanView
from hls_ros.errors import HlsError
from hls_ros.walls.colours import type_colour
from hls_ros.walls.overview import draw_overview
from hls_ros.walls.plan import Plan
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.scale import KnownDistance, Scale
from hls_ros.walls.settings import WallSettings
from hls_ros.walls.survey import Marks, Survey, survey_plan

_TOOLS = {
    "Wall": "Drag a box across one straight piece of each kind of wall.",
    "Scale": "Click two points, then type their distance in metres.",
    "Crop": "Drag a box around the building, leaving out legend and title block.",
    "Keep out": "Drag a box over stairs and wherever else the robot must not go.",
}
_NAVIGATION = "The wheel zooms; the right button pans."
_SMALLEST_DRAG = 3  # pixels of the plan


def pick(plan: Plan, marks: Marks, settings: WallSettings) -> Survey:
    """Start from these marks, and return the result that the user saves."""
    try:
        root = tk.Tk()
    except tk.TclError as error:
        raise HlsError(f"--pick needs a display ({error}); use --query instead") from error
    with ThreadPoolExecutor(1) as worker:
        picker = Picker(root, plan, marks, settings, worker)
        root.mainloop()
    if not picker.saved:
        raise HlsError("the window was closed without saving")
    return picker.saved


class Picker:
    def __init__(
        self,
        root: tk.Tk,
        plan: Plan,
        marks: Marks,
        settings: WallSettings,
        worker: ThreadPoolExecutor,
    ) -> None:
        self.saved: Survey | None = None
        self._root, self._plan, self._settings, self._worker = root, plan, settings, worker
        self._history = [marks]
        self._result: Survey | None = None
        self._busy = self._save_when_done = False
        self._pressed = np.zeros(2)
        self._first_point: list[float] = []
        known = marks.scale.known_distance
        self._tool, self._status = tk.StringVar(root, "Wall"), tk.StringVar(root)
        self._metres = tk.StringVar(root, f"{known.metres:g}" if known else "")
        root.title("hls walls")
        root.geometry(f"{root.winfo_screenwidth() * 4 // 5}x{root.winfo_screenheight() * 4 // 5}")
        self._build_toolbar()
        tk.Label(root, textvariable=self._status, anchor="nw", justify="left", height=7).pack(
            side="bottom", fill="x", padx=6
        )
        self._view = PlanView(root, plan.pixels.shape, self._draw_marks)
        self._view.pack(fill="both", expand=True)
        self._view.bind("<Button-1>", self._press)
        self._view.bind("<B1-Motion>", self._drag)
        self._view.bind("<ButtonRelease-1>", self._release)
        self._view.show(plan.pixels)
        self._choose("Wall")

    @property
    def _marks(self) -> Marks:
        return self._history[-1]

    def _build_toolbar(self) -> None:
        bar = ttk.Frame(self._root, padding=4)
        bar.pack(fill="x")
        for number, tool in enumerate(_TOOLS, 1):
            choose = partial(self._choose, tool)
            ttk.Radiobutton(
                bar, text=f"{tool} (F{number})", value=tool, variable=self._tool, command=choose
            ).pack(side="left", padx=4)
            self._root.bind(f"<F{number}>", choose)
        ttk.Label(bar, text="Distance in m").pack(side="left", padx=(16, 4))
        self._entry = ttk.Entry(bar, textvariable=self._metres, width=8)
        self._entry.pack(side="left")
        for text, key, action in (
            ("Save (Ctrl+S)", "<Control-s>", self._save),
            ("Find walls (Enter)", "<Return>", self._find),
            ("Undo (Ctrl+Z)", "<Control-z>", self._undo),
        ):
            ttk.Button(bar, text=text, command=action).pack(side="right", padx=2)
            self._root.bind(key, action)
        self._root.bind("<KP_Enter>", self._find)

    def _choose(self, tool: str, *_: object) -> None:
        self._tool.set(tool)
        self._first_point = []
        self._status.set(f"{_TOOLS[tool]}\n{_NAVIGATION}")
        self._view.draw()

    def _press(self, event: tk.Event) -> None:
        self._pressed = self._view.to_plan(event)

    def _drag(self, event: tk.Event) -> None:
        if self._tool.get() != "Scale":
            self._view.delete("drag")
            corners = [*self._view.to_screen(*self._pressed), event.x, event.y]
            self._view.create_rectangle(corners, outline="magenta", width=2, tags="drag")

    def _release(self, event: tk.Event) -> None:
        point, tool, marks = self._view.to_plan(event), self._tool.get(), self._marks
        box = Rectangle.around(np.array([self._pressed, point]) - 0.5)
        if tool == "Scale":
            self._measure(point.round(1).tolist())
        elif min(box.width, box.height) >= _SMALLEST_DRAG:
            changed = {
                "Wall": replace(marks, queries=(*marks.queries, box)),
                "Crop": replace(marks, crop=box),
                "Keep out": replace(marks, keep_out=(*marks.keep_out, box)),
            }
            self._history.append(changed[tool])
        self._view.draw()

    def _measure(self, point: list[float]) -> None:
        if not self._first_point:
            self._first_point = point
            return
        (x1, y1), (x2, y2), self._first_point = self._first_point, point, []
        scale = Scale(known_distance=KnownDistance(x1, y1, x2, y2, metres=0))
        self._history.append(replace(self._marks, scale=scale))
        self._metres.set("")  # the last distance was that of other points
        self._entry.focus_force()

    def _undo(self, *_: object) -> None:
        if len(self._history) > 1:
            undone, known = self._history.pop(), self._marks.scale.known_distance
            if undone.scale.known_distance != known:
                self._metres.set(f"{known.metres:g}" if known and known.metres else "")
        self._view.show(self._plan.pixels)

    def _draw_marks(self) -> None:
        view, marks = self._view, self._marks
        boxes = [(box, "#444444") for box in marks.keep_out]
        boxes += [(marks.crop, "#0088ff")] if marks.crop else []
        boxes += [
            (box, "#" + bytes(type_colour(k)).hex()) for k, box in enumerate(marks.queries, 1)
        ]
        for box, colour in boxes:
            corners = view.to_screen(box.x, box.y, box.x + box.width, box.y + box.height)
            view.create_rectangle(corners, outline=colour, width=2)
        if known := marks.scale.known_distance:
            ends = view.to_screen(known.x1, known.y1, known.x2, known.y2)
            view.create_line(ends, fill="magenta", width=2, arrow="both")
        if self._first_point:
            x, y = view.to_screen(*self._first_point)
            view.create_oval(x - 4, y - 4, x + 4, y + 4, outline="magenta", width=2)

    def _save(self, *_: object) -> None:
        self._save_when_done = True
        self._find()

    def _find(self, *_: object) -> None:
        if self._busy:
            return
        try:
            self._read_distance()
        except HlsError as error:
            self._fail(error)
            return
        if self._save_when_done and self._result and self._result.marks == self._marks:
            self.saved = self._result
            self._root.destroy()
            return
        self._busy = True
        self._status.set("Working…")
        self._await(self._worker.submit(self._work, self._marks))

    def _read_distance(self) -> None:
        if known := self._marks.scale.known_distance:
            try:
                known = replace(known, metres=float(self._metres.get()))
            except ValueError as error:
                raise HlsError("type the two points' distance in metres, such as 4.25") from error
            self._history[-1] = replace(self._marks, scale=Scale(known_distance=known))

    def _work(self, marks: Marks) -> tuple[Survey, np.ndarray]:
        survey = survey_plan(self._plan, marks, self._settings)
        return survey, draw_overview(self._plan, survey, longest_side=5000)

    def _await(self, job: Future[tuple[Survey, np.ndarray]]) -> None:
        if not job.done():
            self._root.after(30, self._await, job)
            return
        self._busy = False
        try:
            self._result, picture = job.result()
        except HlsError as error:
            self._fail(error)
            return
        self._status.set(self._result.summary())
        self._view.show(picture)
        if self._save_when_done:
            self._find()

    def _fail(self, error: HlsError) -> None:
        self._save_when_done = False
        self._status.set(f"Cannot go on: {error}.")
