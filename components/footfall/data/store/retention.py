"""Which versions of a dataset can go without losing anything, and letting them go."""

from collections.abc import Collection
from contextlib import suppress

from footfall.config.workspace import Workspace
from footfall.data.store import dvc_internals, manifests, objects, versions
from footfall.data.store.manifests import Manifest, Part


class Holdings:
    """All the versions of a dataset that this workspace has, newest first."""

    def __init__(self, workspace: Workspace, dataset: str) -> None:
        self.workspace, self.dataset = workspace, dataset
        self.stored = objects.stored(workspace, dataset)
        self.records = {record["address"]: record for record in reversed(versions.kept(workspace, dataset))}
        listed = [md5 for name, md5 in self.stored if name == manifests.NAME]
        stubs = [file.stem for file in workspace.versions(dataset).glob("*.dvc")]
        self.manifests = dict[str, Manifest]()
        for address in dict.fromkeys([*self.records, *listed, *stubs]):
            with suppress(objects.Missing):
                self.manifests[address] = manifests.load(workspace, dataset, address)
        self.is_whole = set(listed) <= set(self.manifests)

    def parts(self, without: Collection[str] = ()) -> dict[str, tuple[str, Part]]:
        """By id, each with the address of a version that has it. The versions `without` are left aside."""
        own = {address: self.manifests[address].parts for address in self.manifests if address not in without}
        return {part.id: (address, part) for address in own for part in own[address]}

    def redundant(self, candidates: Collection[str]) -> list[str]:
        """Those of the `candidates` whose every row is also in a version that stays."""
        kept, going, have, counted = self.parts(without=candidates), [], set[int](), set[str]()
        for address in (address for address in self.manifests if address in candidates):
            if own := [part for part in self.manifests[address].parts if part.id not in kept]:
                have.update(*(self.digests(*kept[each], masked=True) for each in kept.keys() - counted))
                counted.update(kept)
            if all(have.issuperset(self.digests(address, part)) for part in own):
                going.append(address)
            else:
                kept |= {part.id: (address, part) for part in own}
        return going

    def digests(self, address: str, part: Part, *, masked: bool = False) -> list[int]:
        """Of a part's segments. A part that cannot be read matches nothing."""
        from footfall.data.store import snapshots

        try:
            table = snapshots.segments_of(self.workspace, self.dataset, address, part)
        except objects.Missing:
            return [] if masked else [-1]
        return list((table if masked else table.drop(part.without))["digest"].tolist())

    def unlisted(self, going: Collection[str] = ()) -> set[objects.Object]:
        """The store's files that no other version lists. None is known to be so while a list is damaged."""
        staying = {address: own for address, own in self.manifests.items() if address not in going}
        listed = {each for own in staying.values() for each in own.objects()}
        unlisted = self.stored.keys() - listed - {(manifests.NAME, address) for address in staying}
        return unlisted if self.is_whole else unlisted & {(manifests.NAME, address) for address in going}

    def doomed(self, going: Collection[str]) -> set[str]:
        """The MD5s that nothing here needs once these versions have gone."""
        old = {address: self.manifests[address] for address in going if self.manifests[address].format == 1}
        md5s = {md5 for own in old.values() for _, md5 in own.objects()} | {
            f"{address}.dir" for address in old
        }
        unlisted = self.unlisted(going)
        spared = {md5 for _, md5 in self.stored.keys() - unlisted} | self._needed_elsewhere(going)
        return (md5s | {md5 for _, md5 in unlisted}) - spared

    def drop(self, going: Collection[str]) -> None:
        """Lists go before parts, so that a version which is left is whole. What a kill leaves, the next call takes."""
        workspace, dataset = self.workspace, self.dataset
        doomed, unlisted = self.doomed(going), self.unlisted(going)
        for md5 in sorted(doomed, key=lambda md5: md5.endswith(".dir")):
            dvc_internals.cached(workspace, md5).unlink(missing_ok=True)
        for address in going:
            versions.remove_record(workspace, dataset, address)
        for each in sorted(unlisted, key=lambda each: each[0] != manifests.NAME):
            self.stored[each].unlink()
        if workspace.store(dataset).exists():
            objects.track(workspace, dataset)

    def _needed_elsewhere(self, going: Collection[str]) -> set[str]:
        """The cached files that other datasets have, or this one's other versions of format 1."""
        md5s = set[str]()
        for stub in self.workspace.versions("").glob("*/*.dvc"):
            if stub.parent.name != self.dataset or stub.stem not in going:
                with suppress(OSError, ValueError):
                    listing = dvc_internals.cached(self.workspace, f"{stub.stem}.dir")
                    md5s |= {f"{stub.stem}.dir", *dvc_internals.listed(listing).values()}
        for folder in self.workspace.dataset("").glob("*/store"):
            if folder.parent.name != self.dataset:
                md5s |= {md5 for _, md5 in objects.stored(self.workspace, folder.parent.name)}
        return md5s
