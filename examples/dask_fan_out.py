"""Fans calls out over a local Dask cluster. Needs `pip install "dask[distributed]"`.

The client pickles as its server's name and settings. Workers on one machine share that machine's warm server.
"""

from dask.distributed import Client, LocalCluster

import mcall


def sum_of_squares(numbers: range, server: mcall.MCPClient) -> int:
    # A call that failed gives its exception in place of a result.
    squares = server.call_many([("multiply", {"a": n, "b": n}) for n in numbers], parse_json=True)
    for square in squares:
        if isinstance(square, mcall.Error):
            raise square
    return sum(squares)


if __name__ == "__main__":
    chunks = [range(start, start + 100) for start in range(0, 1000, 100)]
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as dask:
        print(sum(dask.gather(dask.map(sum_of_squares, chunks, server=mcall.MCPClient("example")))))
