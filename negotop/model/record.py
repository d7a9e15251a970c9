"""What all records have in common."""

from msgspec import Struct


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """A record refers only to values and to other records, so the garbage collector can skip it.

    A field that holds its default is not stored. So a new field needs a default that is true of
    older recordings, and a default must never change.
    """
