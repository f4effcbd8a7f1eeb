"""Why a delivery did not go through. Each message completes "…, because"."""

from ..domain.errors import UserError


class DeliveryError(UserError):
    """It may pass by itself, as being offline does, and trying again costs little."""


class Refused(DeliveryError):
    """A hook, a signing program or the remote said no. Each new try runs them again."""


class RemoteMoved(DeliveryError):
    """Someone else pushed to the branch since we fetched it."""


class WordedOtherwise(DeliveryError):
    """The branch has these signs' ids already, over other words."""

    def __init__(self, sign_ids: set[str]) -> None:
        super().__init__("a teammate approved it in other words")
        self.sign_ids = sign_ids
