import pytest
from mxnet import registry


@pytest.fixture
def shapes():
    class Shape:
        def __init__(self, size=1):
            self.size = size

    @registry.get_register_func(Shape, "shape")
    @registry.get_alias_func(Shape, "shape")("Box")
    class Square(Shape):
        pass

    return Shape, Square, registry.get_create_func(Shape, "shape")


def test_every_description_builds_the_class(shapes):
    _, square, create = shapes
    built = [
        create("SQUARE", 3),
        create("box", size=3),
        create(shape="box", size=3),
        create({"shape": "square", "size": 3}),
        create('{"shape": "square", "size": 3}'),
        create('["square", {"size": 3}]'),
    ]
    assert [(type(each), each.size) for each in built] == [(square, 3)] * 6
    assert create(built[0]) is built[0]


def test_bad_descriptions_are_named(shapes):
    _, square, create = shapes
    with pytest.raises(AssertionError, match="'circle'; choose from box, square"):
        create("circle")
    with pytest.raises(AssertionError, match="from 7"):
        create(7)
    with pytest.raises(AssertionError, match="no further arguments"):
        create(square(), size=2)


def test_registering(shapes):
    shape, square, _ = shapes
    register = registry.get_register_func(shape, "shape")
    with pytest.raises(AssertionError, match="int does not derive from Shape"):
        register(int)
    with pytest.warns(UserWarning, match="'box'"):
        register(shape, "box")
    registry.get_registry(shape).clear()
    assert registry.get_registry(shape) == {"box": shape, "square": square}
