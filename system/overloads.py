from collections import Counter

# Requests that this process has turned away, by the limit that they met.
overloads: Counter[str] = Counter(queue=0, store=0, rate=0, bodies=0)
