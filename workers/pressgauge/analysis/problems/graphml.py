"""Export of the problems' term networks as GraphML, which Gephi and Cytoscape read."""

from collections.abc import Sequence
from typing import IO

import networkx as nx

from pressgauge.analysis.problems.datatypes import Problem


def write_term_graph(problems: Sequence[Problem], file: IO[bytes]) -> None:
    """Write one network of all `problems` to `file`. A term of several is one node, assigned to the first."""
    graph = nx.Graph()
    for problem in problems:
        for term in problem.terms:
            kind = "social" if term.is_social else "event"
            if term.term not in graph:
                graph.add_node(
                    term.term, kind=kind, probability=term.probability, problem=problem.name, articles=0
                )
            graph.nodes[term.term]["articles"] += term.article_count
        for link in problem.links:
            previous_weight = graph.get_edge_data(link.source, link.target, {"weight": 0})["weight"]
            graph.add_edge(link.source, link.target, weight=previous_weight + link.article_count)
    for community_number, nodes in enumerate(nx.community.louvain_communities(graph, seed=0), 1):
        nx.set_node_attributes(graph, dict.fromkeys(nodes, community_number), "community")
    nx.write_graphml(graph, file, named_key_ids=True)
