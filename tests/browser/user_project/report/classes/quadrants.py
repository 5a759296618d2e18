DIMENSION, VC_DIMENSION = 2, 2


def labelings(points):
    yield [0] * len(points)
    for a, _ in points:
        for _, b in points:
            yield [x <= a and y <= b for x, y in points]
