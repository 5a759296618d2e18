DIMENSION, VC_DIMENSION = 1, 2


def labelings(points):
    for t in points:
        yield [x >= t for x in points]
        yield [x < t for x in points]
