"""What a graph says: about one pair, against another graph, and against the course's own map."""
