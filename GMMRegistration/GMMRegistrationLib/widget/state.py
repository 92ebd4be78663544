"""What the sections show, read from the scene once for each refresh."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

from slicer.i18n import tr as _

from GMMRegistrationLib.logic import GMMRegistrationLogic
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.panels.section import PanelSection, first_remedy
from osteoshape.registration.fit import Fit, Review, Status

if TYPE_CHECKING:
    from GMMRegistrationLib.widget.panel import GMMRegistrationWidget

Need = Literal["idle", "view", "bone", "pose", "results", "joint"]


@dataclass(frozen=True)
class TrackingState:
    """
    Attributes:
        bone: The chosen bone, or "" if there is none. `fit` and `pinned` are its, in `frame`.
        selected: The frames selected in the timeline, which end at `frame`, if there are several.
        revision: Changes whenever a pose, a decision, a view or a bone does.
        damage: What to do about a node of the trial that was deleted.
    """

    busy: bool
    views: list[str] = field(default_factory=list)
    bones: list[str] = field(default_factory=list)
    bone: str = ""
    frame_count: int = 0
    frame: int = 0
    fit: Fit | None = None
    pinned: bool = False
    has_results: bool = False
    selected: range | None = None
    revision: object = None
    damage: str = ""

    @classmethod
    def read(cls, logic: GMMRegistrationLogic, chosen: str, busy: bool) -> Self:
        views, bones = list(logic.getViews()), logic.getBones()
        bone = chosen if chosen in bones else next(iter(bones), "")
        # Poses can be exported even from a trial that is damaged.
        has_results = any(each.has_table and each.results.has_poses() for each in bones.values())
        trial = SceneTrial(logic.getParameterNode())
        changes = [each.has_table and each.table.GetMTime() for each in bones.values()]
        revision = trial.node, trial.node.GetMTime(), changes
        state = cls(busy, views, list(bones), bone, has_results=has_results, revision=revision)
        try:
            trial.check()
            if count := logic.getFrameCount():
                state = replace(state, frame_count=count, frame=logic.getCurrentFrame())
        except InputError as error:
            return replace(state, damage=str(error), revision=str(error))
        if not count or not bone:
            return state
        row = bones[bone].results.row(state.frame)
        return replace(state, fit=row.fit, pinned=row.pinned)

    @property
    def chosen_frames(self) -> range:
        return self.selected or range(self.frame, self.frame + 1)

    @property
    def selection_text(self) -> str:
        """What a button that acts on the selected frames adds to its name."""
        return f" {self.selected[0]}–{self.selected[-1]}" if self.selected else ""

    def missing(self, *needs: Need) -> str | None:
        """What the user must do for the first of `needs` that is not met."""
        has_pose = self.fit is not None and self.fit.pose is not None
        remedies = {
            "view": self.damage or (not self.views and _("Open a trial, or add a view.")),
            "bone": not self.bones and _("Open a trial, or add a bone."),
            "pose": not has_pose and _("Find the bone, or drag it into place, in this frame."),
            "results": not self.has_results and _("Track some frames first."),
            "joint": len(self.bones) < 2 and _("A joint needs two bones: add another."),
        }
        return first_remedy(needs, self.busy, remedies)

    def missing_to_edit(self) -> str | None:
        return self.missing("idle", "view", "bone")


Section: TypeAlias = PanelSection["GMMRegistrationWidget", GMMRegistrationLogic, TrackingState]


def status_text(status: Status | Review) -> str:
    texts = {
        Status.OK: _("ok"),
        Status.DOUBTFUL: _("doubtful"),
        Status.LOST: _("lost"),
        Review.ACCEPTED: _("accepted"),
        Review.REJECTED: _("rejected"),
        Review.CORRECTED: _("corrected"),
    }
    return str(texts[status])


def describe_fit(fit: Fit) -> str:
    own = fit.unreviewed
    parts = [status_text(own.status)]
    if fit.review:
        parts = [
            _("{review} (was {status})").format(review=status_text(fit.review), status=parts[0])
        ]
    if own.support > 0:
        parts.append(_("support {share:.0%}").format(share=own.support))
    if own.residual_mm >= 0:
        parts.append(_("residual {mm:.2f} mm").format(mm=own.residual_mm))
    return f"{', '.join(parts).capitalize()}. {own.reason[:1].upper()}{own.reason[1:]}".strip()
