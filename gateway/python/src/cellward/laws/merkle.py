"""RFC 6962 trees with SHA-256. Leaves are counted from 0."""

import hashlib
from collections.abc import Sequence


def leaf_hash(leaf: bytes) -> bytes:
    return hashlib.sha256(b"\0" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


def tree_hash(leaves: Sequence[bytes]) -> bytes:
    if len(leaves) < 2:
        return leaf_hash(leaves[0]) if leaves else hashlib.sha256().digest()
    k = _split(len(leaves))
    return node_hash(tree_hash(leaves[:k]), tree_hash(leaves[k:]))


def includes(root: bytes, size: int, index: int, leaf: bytes, proof: Sequence[bytes]) -> bool:
    """Reports whether proof shows that leaf is at index in the tree of that root and size."""
    if not 0 <= index < size:
        return False
    on_right = []  # for each node on the way down
    while size > 1:
        k = _split(size)
        on_right.append(index >= k)
        index, size = (index - k, size - k) if index >= k else (index, k)
    if len(proof) != len(on_right):
        return False
    node = leaf_hash(leaf)
    for sibling, right in zip(proof, reversed(on_right), strict=True):
        node = node_hash(sibling, node) if right else node_hash(node, sibling)
    return node == root


def extends(root: bytes, size: int, earlier_root: bytes, earlier_size: int, proof: Sequence[bytes]) -> bool:
    """Reports whether proof shows that a tree begins with all the leaves of an earlier one, which is not empty."""
    if not 0 < earlier_size <= size:
        return False
    on_right = []  # down to the largest subtree that ends where the earlier tree does
    while earlier_size < size:
        k = _split(size)
        on_right.append(earlier_size > k)
        earlier_size, size = (earlier_size - k, size - k) if earlier_size > k else (earlier_size, k)
    # If that subtree is the whole earlier tree, the proof leaves it out.
    hashes = list(proof) if any(on_right) else [earlier_root, *proof]
    if len(hashes) != len(on_right) + 1:
        return False
    old = new = hashes[0]
    for sibling, right in zip(hashes[1:], reversed(on_right), strict=True):
        old, new = (node_hash(sibling, old), node_hash(sibling, new)) if right else (old, node_hash(new, sibling))
    return (old, new) == (earlier_root, root)


def _split(size: int) -> int:
    """Returns the largest power of two below size."""
    return 1 << ((size - 1).bit_length() - 1)
