package AI::MXNet::NDArray::Sparse;

# The csr and row_sparse arrays, and the namespace mx->nd->sparse.

use v5.36;
use parent qw(AI::MXNet::NDArray);
use parent -norequire, 'AI::MXNet::NDArray::Base::sparse';
use AI::MXNet::Util qw(code_of croak is_a options refuse);
use List::Util      qw(all max);

my $DENSE = 'AI::MXNet::NDArray';

sub retain ($self, @args) { return $self->_sparse_retain(@args) }

sub empty ($, $stype, $shape, @args) { return $DENSE->empty($shape, @args, stype => $stype) }
sub zeros ($, $stype, $shape, @args) { return $DENSE->zeros($shape, @args, stype => $stype) }

sub array ($class, $source, @args) {
    return $class->csr_matrix($source, @args) if is_a($source, 'PDL::CCS::Nd');
    refuse('array', 'a sparse array or a PDL::CCS::Nd', $source) unless is_a($source, __PACKAGE__);
    return $source->copyto($source->_like(options(\@args, ctx => undef, dtype => $source->dtype)));
}

sub _dtype_of ($source) {
    return $source->dtype if is_a($source, $DENSE);
    return is_a($source, 'PDL') && AI::MXNet::NDArray::Data::dtype_of_pdl($source) || 'float32';
}

sub _numbers ($source) { return $DENSE->array($source, dtype => 'float64')->aspdl->list }

# The parts of a csr matrix, from its values and their rows and columns. Repeats are summed.
sub _compress ($o, $data, $rows, $columns) {
    my @values  = _numbers($data);
    my @rows    = _numbers($rows);
    my @columns = _numbers($columns);
    croak 'csr_matrix: the values, rows and columns differ in length' if @rows != @values || @columns != @values;
    $o->{shape} //= [1 + max(-1, @rows), 1 + max(-1, @columns)];
    my (%cells, @kept, @indices);
    for my $i (0 .. $#values) {
        croak "csr_matrix: there is no row $rows[$i]" if $rows[$i] !~ /^[0-9]+\z/ || $rows[$i] >= $o->{shape}[0];
        $cells{ $rows[$i] }{ $columns[$i] } += $values[$i];
    }
    my $lengths = PDL->zeroes(PDL::longlong(), $o->{shape}[0] + 1);
    for my $row (sort { $a <=> $b } keys %cells) {
        my @used = sort { $a <=> $b } keys $cells{$row}->%*;
        push @indices, @used;
        push @kept,    $cells{$row}->@{@used};
        $lengths->set($row + 1, scalar @used);
    }
    return (\@kept, \@indices, $lengths->cumusumover);
}

sub _from_parts ($stype, $o, $data, @positions) {
    my @parts = (
        $DENSE->array($data, dtype => $o->{dtype}, ctx => $o->{ctx}),
        map { $DENSE->array($_, dtype => 'int64', ctx => $o->{ctx}) } @positions
    );
    my (undef, @inner) = $parts[0]->shape->@*;
    my $shape = $o->{shape} // do {
        croak 'a sparse array without values needs a shape' unless $parts[1]->size;
        my $extent = $parts[1]->max->asscalar + 1;
        $stype eq 'csr' ? [$parts[2]->size - 1, $extent] : [$extent, @inner];
    };
    return AI::MXNet::CAPI::sparse_new(
        $shape, code_of(dtype => $o->{dtype}), AI::MXNet::Context::codes($o->{ctx}), code_of(stype => $stype), \@parts);
}

# $source is a list of parts, a shape, or a whole array.
sub _make ($stype, $source, @args) {
    my %o = options(\@args, shape => undef, ctx => undef, dtype => undef);
    $o{shape} = [$o{shape}->list] if is_a($o{shape}, 'PDL');
    if ($stype eq 'csr' && is_a($source, 'PDL::CCS::Nd')) {
        my $places = $source->whichND;
        $o{shape} //= [reverse $source->dims];
        $source = [$source->whichVals, [map { $places->slice("($_)") } 1, 0]];
    }
    $source //= $o{shape};
    my $is_list = ref $source eq 'ARRAY';
    $o{dtype} //= _dtype_of($is_list ? $source->[0] : $source);
    if ($is_list && all {ref} @$source) {
        return _from_parts($stype, \%o, @$source) if @$source == ($stype eq 'csr' ? 3 : 2);
        refuse($stype, 'the parts of a sparse array', $source)
            unless $stype eq 'csr' && @$source == 2 && ref $source->[1] eq 'ARRAY';
        return _from_parts($stype, \%o, _compress(\%o, $source->[0], $source->[1]->@*));
    }
    my $shape = delete $o{shape};
    my $array = $is_list ? $DENSE->empty($source, %o, stype => $stype) : $DENSE->array($source, %o);
    croak "$array does not have the shape (@$shape)" if $shape && "@$shape" ne "@{ $array->shape }";
    return $array->stype eq $stype ? $array : $array->tostype($stype);
}

sub csr_matrix       ($, $source, @args) { return _make('csr',        $source, @args) }
sub row_sparse_array ($, $source, @args) { return _make('row_sparse', $source, @args) }

sub data    ($self) { return AI::MXNet::CAPI::sparse_part($self, 0) }
sub indices ($self) { return AI::MXNet::CAPI::sparse_part($self, 1) }

# The check is always a full one.
sub check_format ($self, $ = 1) { return AI::MXNet::CAPI::sparse_check($self) }

sub _clear ($self) { return $self->_like->copyto($self) }

# Two arrays of one shape need no broadcasting, which would make the result dense.
sub _operate ($self, $sign, $other, $swapped, @out) {
    state %elementwise = qw(+ elemwise_add  - elemwise_sub  * elemwise_mul);
    return $self->SUPER::_operate($sign, $other, $swapped, @out)
        unless $elementwise{$sign} && is_a($other, $DENSE) && "@{ $self->shape }" eq "@{ $other->shape }";
    my @operands = $swapped ? ($other, $self) : ($self, $other);
    return AI::MXNet::CAPI::op_call($elementwise{$sign}, \@operands, [], [], \@out)->[0];
}

package AI::MXNet::NDArray::RowSparse {
    use parent -norequire, 'AI::MXNet::NDArray::Sparse';
}

package AI::MXNet::NDArray::CSR {
    use parent -norequire, 'AI::MXNet::NDArray::Sparse';

    sub indptr ($self) { return AI::MXNet::CAPI::sparse_part($self, 2) }

    sub aspdlccs ($self) {
        require PDL::CCS::Nd;
        my @starts  = $self->indptr->aspdl->list;
        my $rows    = PDL->pdl(PDL::indx(), [map { ($_) x ($starts[$_ + 1] - $starts[$_]) } 0 .. $#starts - 1]);
        my $places  = PDL::cat($self->indices->aspdl->indx, $rows)->transpose;
        return PDL::CCS::Nd->newFromWhich($places, $self->data->aspdl, pdims => [reverse $self->shape->@*]);
    }
}

1;
